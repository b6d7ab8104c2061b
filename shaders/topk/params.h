#ifndef TMS_SHADERS_TOPK_PARAMS_H
#define TMS_SHADERS_TOPK_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES)
CONSTANT(1, SPEC_FROM_ENTRIES) // the source holds entries from an earlier launch, not elements
CONSTANT(2, SPEC_KEPT)         // entries that an invocation keeps in registers

// What a launch writes: a list of entries, or values with indices of one or two words.
#define RESULT_ENTRIES 0u
#define RESULT_I32 1u
#define RESULT_I64 2u

#define TILE_PER_LANE 8u        // entries in shared memory for each invocation of a group
#define MAX_CPU_COLUMNS 512u    // rows that topk_cpu_columns takes together
#define MAX_KEPT 8u             // the most that SPEC_KEPT is
#define MAX_CPU_SHORT_ROW 4096u // of topk_cpu_short
#define MAX_LEVELS 4u           // of blocks over blocks

STRUCT(TopkParams)
{
    WalkAxis walk[MAX_DIMS]; // over rows: x is the offset in the input, y in the outputs
    KeyFormat key;
    Divisor blocks[MAX_LEVELS]; // in a row on each level, from the input up
    uint walk_rank;
    uint rows;
    uint row_size; // in the source
    uint step;     // between elements of a row of the input
    uint k;
    uint result;
    uint result_step; // between values of a row, or between rows of entries
    uint first_index_low;
    uint first_index_high;

    uint level_count; // 0 unless the launch writes blocks, or reads only chosen blocks
    uint block_size;  // in quads; for the cpu family, see each kernel

    uint run_span;   // elements of the input that a sorted run stands for
    uint list_pitch; // entries between rows of the sorted runs being merged
    uint per_item;   // entries or rows that an invocation owns

    uint length_pitch; // words between the lengths of lists
    uint fan_in;       // runs of a list that are merged into one
    uint groups_per_list;

    uint work_pitch;     // cpu family: keys of scratch for each work-item
    uint survivor_room;  // cpu family: entries in each of its two lists
    uint has_block_keys; // cpu family: an earlier launch has computed them
};

#endif
