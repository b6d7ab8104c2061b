// Lets planners include the kernels' params.h files, so that each block is defined once.
#ifndef TMS_SHADERS_DIALECT_C_H
#define TMS_SHADERS_DIALECT_C_H

#include <stdint.h>

typedef uint32_t uint;

#define STRUCT(name)          \
    typedef struct name name; \
    struct name

// To a planner, a constant's name is its index in KernelKey.constants.
#define CONSTANT(slot, name) enum { name = (slot) };

#endif
