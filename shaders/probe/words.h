// What the probes share. Each reads words, so that the compiler can fold nothing, and writes words.
#include "common/params.h"

#define Params FillParams
#define BUFFERS(READ, WRITE) READ(0, given) WRITE(1, found)
#include "bindings.h"
