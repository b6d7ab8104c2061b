#ifndef TMS_SHADERS_UNPOOL_PARAMS_H
#define TMS_SHADERS_UNPOOL_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES)

// A point is an element of x, and a cell one of y.
STRUCT(UnpoolParams)
{
    // Over points: offsets in x and in the indices, of the plane in y, and the index of its first
    // cell.
    WalkAxis walk[MAX_DIMS];
    Divisor index_step; // from one cell of a plane to the next
    uint walk_rank;
    uint points;
    uint cells;
    uint index_words;
    uint first_index_low; // that the walk's indices count from
    uint first_index_high;
    uint plane_cells;
    uint cell_stride;

    uint unit_cells; // cpu family
    uint unit_points;
    uint units_each;
};

#endif
