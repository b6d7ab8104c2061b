// entry.h, with a tile of entries in shared memory.
#include "common/params.h"
#include "topk/params.h"

#include "common/tile_type.h"
#include "topk/entry.h"

#include "common/tile.h"
