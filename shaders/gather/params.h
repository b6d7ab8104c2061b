#ifndef TMS_SHADERS_GATHER_PARAMS_H
#define TMS_SHADERS_GATHER_PARAMS_H

CONSTANT(0, SPEC_UNIT_BYTES) // 1, 2 or 4; a 64-bit element is two units

#define RUN_CHUNK_BYTES 16u // of a run, that an invocation of gather_runs owns

// One component of an index vector, and the axis of x that it moves along.
STRUCT(GatherComponent)
{
    uint size;
    uint last_start; // at which the slice still fits
    uint x_stride;
    uint offset; // in the index vector
};

// A line is the innermost axis of the output, and an item is a chunk of a line.
STRUCT(GatherParams)
{
    WalkAxis walk[MAX_DIMS]; // over items: offsets in x, indices and y, and position in the line
    GatherComponent components[8];
    uint walk_rank;
    uint items;
    uint line_length;
    uint line_x_stride;
    uint line_index_stride;
    uint line_y_stride;
    uint component_count;
    uint index_words;
    uint wraps;
    uint has_padding;
    uint clamps;
    uint reports;

    // Where x exceeds one binding, each launch copies what starts in its window of x.
    uint window_begin;
    uint window_size;

    uint chunk; // cpu family: units in an item
    uint per_work_item;
    uint is_only_window;
    uint streams; // the output is too large to stay in cache
};

#endif
