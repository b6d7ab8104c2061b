#ifndef TMS_SHADERS_TOPK_PARAMS_H
#define TMS_SHADERS_TOPK_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES)
CONSTANT(1, SPEC_FROM_ENTRIES) // it reads the entries of an earlier launch
CONSTANT(2, SPEC_KEPT)         // entries that an invocation keeps in registers
CONSTANT(3, SPEC_STRIDED)      // a row's elements are not neighbours

#define LOW_WORDS (SPEC_ELEMENT_BYTES / 8u)

// What a launch writes: a list of entries, or values with indices of one or two words.
#define RESULT_ENTRIES 0u
#define RESULT_I32 1u
#define RESULT_I64 2u

#define MAX_CPU_COLUMNS 512u    // rows that topk_cpu_columns takes together
#define MAX_KEPT 8u             // the most that SPEC_KEPT is
#define MAX_CPU_SHORT_ROW 4096u // of topk_cpu_short
#define MAX_LEVELS 4u           // of blocks over blocks

// Entries of a tile that topk_select has for survivors. The rest are for the blocks that it
// chooses.
#define SURVIVOR_ROOM(group_size) (5u * (group_size) / TILE_PER_LANE * TILE_PER_LANE)

// The blocks of the level below, each as its best entry.
STRUCT(BlockLevel)
{
    Divisor blocks; // in a row; a multiple of four
    uint at;        // in `list`
    uint block_quads;
    uint unused0;
    uint unused1;
};

STRUCT(TopkParams)
{
    WalkAxis walk[MAX_DIMS]; // over rows: x is the offset in the input, y in the outputs
    KeyFormat key;
    RankFormat rank;
    BlockLevel levels[MAX_LEVELS]; // from the input up
    // For topk_select, k. For topk_columns, its items along the walk's first axis. For topk_merge,
    // the tiles of a merged run.
    Divisor parts;
    uint walk_rank;
    uint rows;
    uint row_size; // in the source
    uint step;     // between elements of a row of the input
    uint k;
    uint result;
    uint result_step; // between values of a row, or between rows of entries
    uint first_index_low;
    uint first_index_high;

    uint level_count; // that topk_select reads; or that topk_blocks has made once it ends
    uint seeds;       // that an invocation of topk_select finds
    uint block_size;  // cpu family: see each kernel

    uint run_span;   // elements of the input that a sorted run stands for
    uint list_pitch; // entries between rows of the sorted runs being merged
    uint per_item;   // rows that an invocation, or a group, owns

    uint length_pitch; // words between the lengths of lists
    uint lists_at;     // topk_list_results: where in `list` the entries are, and the lengths
    uint lengths_at;
    uint fan_in; // runs of a list that are merged into one
    uint groups_per_list;

    uint work_pitch;     // cpu family: keys of scratch for each work-item
    uint survivor_room;  // cpu family: entries in each of its two lists
    uint has_block_keys; // cpu family: an earlier launch has computed them
};

#endif
