#ifndef TMS_OPS_TOPK_H
#define TMS_OPS_TOPK_H

#include "api/ops/common/operation.h"
#include "api/ops/common/tiling.h"

// Only tms_topk_feed has the last two.
enum { TOPK_VALID_COUNT = 1, TOPK_EARLIER_VALUES, TOPK_EARLIER_INDICES };
enum { TOPK_VALUES, TOPK_INDICES, TOPK_COUNT, TOPK_QUOTIENTS, TOPK_REMAINDERS, TOPK_PROBABILITIES };

// The operands of TopkJob.rows.
enum { TOPK_X, TOPK_RESULT, TOPK_EARLIER };

// The best of what came before the rows, in order.
typedef struct {
    Place values, indices;
    int64_t count; // in each row; 0 for none
    int64_t step;
} Earlier;

// The best k of each row. No size is 0.
typedef struct {
    Space rows;
    Place x, values, indices;
    int64_t element_bytes;
    KeyFormat key;
    int64_t row_size;
    int64_t step; // between the elements of a row, in x and in the result
    int64_t result_step;
    int64_t k;
    int64_t index_bytes;
    int64_t first_index;
    Earlier earlier; // only for tms_plan_topk_pieces()
} TopkJob;

static inline int64_t entry_bytes(const TopkJob *job)
{
    return job->element_bytes == 8 ? 16 : 8;
}

static inline int tms_topk_axis(const Problem *problem)
{
    const tamis_optional_int *axis = &problem->desc.topk.axis;
    int64_t given = axis->is_set ? axis->value : -1;
    return (int)(given < 0 ? given + problem->inputs[0].rank : given);
}

void tms_topk_plan(Planner *planner, const Problem *problem);

// For any job: whole rows where they fit, else piece by piece.
void tms_plan_topk_pieces(Planner *planner, const TopkJob *job, int64_t partitions);

// For a job where one row of x, of the result and of entries each fit a binding.
void tms_plan_topk_rows(Planner *planner, const TopkJob *job);

// For the kernels that hold a tile of entries in shared memory.
uint32_t tms_tile_group_size(const Planner *planner, int64_t element_bytes, int64_t wanted);
int64_t tms_tile_sort_steps(int64_t entries, int64_t group_size);

// Lists of entries (see shaders/topk/entry.h) in any order, whose lengths only the device knows.
typedef struct {
    int64_t lists;
    int64_t room; // entries from one list to the next
    int64_t k;
    bool is_usually_short; // not much longer than k, whatever the room
    Region entries;
    Region lengths; // a word for each list, `length_pitch` words apart
    int64_t length_pitch;
    int64_t element_bytes; // of what the keys were made from
} EntryLists;

// Lists in which the best k of each `span` entries are in order, at their front.
typedef struct {
    Region entries;
    int64_t span;
    int64_t count; // of runs, in a full list
} SortedRuns;

// Sorts with work that follows each list's length, until so few runs are left that the launch which
// reads them can merge them too (see shaders/common/runs.h). They are then in `entries`, or in the
// next scratch. A CPU leaves one run.
SortedRuns tms_plan_sort_lists(Planner *planner, const EntryLists *lists);

// For a launch that merges runs: its groups for each list, and its steps.
typedef struct {
    int64_t groups, steps;
} MergeShare;

MergeShare tms_share_merge(const Planner *planner, const EntryLists *lists, int64_t span,
                           int64_t fan_in, int64_t group_size);

// The most runs that one launch merges, where lists may well be full.
enum { USUAL_FAN_IN = 20 };

extern const Variant tms_topk_variants[];
extern const Operation tms_topk;

// A step of running top-k, and no public operation: the best k of a piece that is not empty, and
// of the earlier result.
extern const Operation tms_topk_feed;

#endif
