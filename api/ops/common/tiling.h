// Index spaces, and cutting one into tiles whose tensors each fit a binding.
#ifndef TMS_OPS_COMMON_TILING_H
#define TMS_OPS_COMMON_TILING_H

#include "api/ops/common/planner.h"

enum { MAX_OPERANDS = 4 };

// An axis, with its stride in elements in each tensor that it indexes.
typedef struct {
    int64_t size;
    int64_t strides[MAX_OPERANDS];
} Dim;

// Outermost axis first.
typedef struct {
    int rank;
    Dim dims[MAX_DIMS];
} Space;

// Adds an inner axis, merging it with the one before where every tensor allows that.
void tms_space_append(Space *space, Dim dim);
int64_t tms_space_size(const Space *space);

// The stride of a tensor that lacks `axis`, along axis `i` of one that has it.
static inline int64_t stride_without(const tamis_layout *layout, int axis, int i)
{
    return i == axis ? 0 : layout->strides[i - (i > axis)];
}

// The bytes of a tensor that a box of the space touches: `base` for one point, and more by
// `strides` as the box grows.
typedef struct {
    int64_t strides[MAX_DIMS];
    int64_t base;
} Footprint;

// Of an operand, where each point touches `span` elements.
Footprint tms_footprint(const Space *space, int operand, int64_t element_bytes, int64_t span);
// Of scratch with so many bytes for each point.
Footprint tms_dense_footprint(const Space *space, int64_t point_bytes);

// Makes a footprint of scratch count for more, so that tiles which fit a binding keep it modest.
Footprint tms_modest_footprint(const Planner *planner, Footprint scratch);

typedef struct {
    int rank;
    int64_t shape[MAX_DIMS];
    int64_t step[MAX_DIMS];
    int64_t origin[MAX_DIMS]; // of the current tile
    int64_t extent[MAX_DIMS];
} Tiling;

// The first tile. Tiles keep every footprint within `limit` unless a single point exceeds it.
// The space is not empty.
Tiling tms_tiling(const Space *space, const Footprint *footprints, int count, int64_t limit);
// False after the last tile, or once planning has failed.
bool tms_next_tile(const Planner *planner, Tiling *tiling);

int64_t tms_tile_size(const Tiling *tiling);
Region tms_tile_region(const Tiling *tiling, const Footprint *footprint, Place place);

// The current tile as kernels walk it, innermost axis first. Returns its rank.
uint tms_tile_walk(const Tiling *tiling, const Space *space, WalkAxis walk[MAX_DIMS]);

// A tensor that one of a space's operands indexes. One with no bytes is not bound.
typedef struct {
    Place place;
    int operand;
    int64_t element_bytes;
} PointTensor;

enum { POSITION_OPERAND = 3 };

// Launches a kernel with an invocation for each point of a space that is not empty.
void tms_plan_points(Planner *planner, const Space *space, KernelKey kernel,
                     const PointTensor tensors[MAX_BINDINGS], PointParams params);

#endif
