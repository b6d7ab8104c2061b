// The table of operations, and a problem: one of them with its description and layouts, validated.
#ifndef TMS_OPS_OPERATION_H
#define TMS_OPS_OPERATION_H

#include "api/ops/planner.h"

typedef struct Problem Problem;

typedef struct {
    const char *name;
    size_t desc_size, first_desc_size;
    int required_inputs;
    const char *inputs[MAX_TENSORS];
    const char *outputs[MAX_TENSORS];
    // Checks every rule of the operation, and sets the type and shape of its outputs.
    tamis_status (*infer)(Problem *problem);
    void (*plan)(Planner *planner, const Problem *problem);
    const Variant *variants;
    // For an operation whose output is elements of input 0, picked by input 1. Makes the problem
    // read an index of -1 as padding, and returns true, unless its description has a rule of its
    // own.
    bool (*expect_padding)(Problem *problem);
} Operation;

struct Problem {
    tamis_op op;
    const Operation *operation;
    union {
        tamis_pool_desc pool;
        tamis_topk_desc topk;
        tamis_nms_desc nms;
        tamis_multiclass_nms_desc multiclass;
        tamis_local_peaks_desc peaks;
        tamis_gather_desc gather;
        tamis_gather_slices_desc slices;
    } desc;
    // In normal form (see tms_layout_import). One that is absent is all zero.
    tamis_layout inputs[MAX_TENSORS];
    tamis_layout outputs[MAX_TENSORS];
    bool is_padded[MAX_TENSORS]; // an output is indices, with -1 in the places that have none
};

tamis_status tms_problem_init(Problem *problem, tamis_op op, const void *desc,
                              const tamis_layout *inputs, size_t input_count);

// Pure: no driver is called. `variant` may be NULL. On success, the caller frees list->launches.
tamis_status tms_problem_plan(const Problem *problem, const Limits *limits, const char *variant,
                              LaunchList *list);

#endif
