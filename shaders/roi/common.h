// What the kernels of RoIAlign share. They define BUFFERS first.
//
// A box's region is two quads: its low corner and the sides of a bin, as floats; and then the
// samples across and down a bin, and its image among those that are bound.
#include "common/float_input.h"
#include "common/params.h"
#include "roi/params.h"

#define Params RoiParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/floats.h"
#include "common/halves.h"

#define ANOTHER_LAUNCHES 0xffffffffu // as an image
