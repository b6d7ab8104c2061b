// What the library knows of an operation, and a problem: one with its description and layouts.
#ifndef TMS_OPS_COMMON_OPERATION_H
#define TMS_OPS_COMMON_OPERATION_H

#include "api/base/description.h"
#include "api/ops/common/planner.h"

typedef struct Problem Problem;

// What may change from frame to frame: the size that decides most, a batch, and one more.
// The last two are for axes that give way, so that a sum of products comes to the main size.
typedef enum {
    MAIN_SIZE,
    BATCH_SIZE,
    OTHER_SIZE,
    FREE_SIZES,
    FIXED_SIZE = FREE_SIZES,
    BECOMES_ZERO,
    BECOMES_ONE
} FreeSize;

// Each list ends with a row that has no name. See table.h for how to write one.
typedef struct {
    tamis_op_info info;
    tamis_op op;
    size_t first_desc_size; // see tms_import()
    const tamis_attribute_info *attributes;
    tamis_tensor_info inputs[MAX_INPUTS], outputs[MAX_OUTPUTS];
    // Checks the rules that the lists cannot state, and sets the type and shape of the outputs.
    tamis_status (*infer)(Problem *problem);
    void (*plan)(Planner *planner, const Problem *problem);
    const Variant *variants;
    // For an operation whose output is elements of input 0, picked by input 1. Makes the problem
    // read an index of -1 as padding, and returns true, unless its description has a rule of its
    // own.
    bool (*expect_padding)(Problem *problem);
    FreeSize (*size_of_axis)(const Problem *problem, int input, int axis);
    // NULL, or main sizes which between them need every kernel that any sizes do; the last is 0.
    const int64_t *telling_sizes;
    bool sizes_always_vary; // so that a call with no plan of the caller's builds for all
} Operation;

struct Problem {
    tamis_op op;
    const Operation *operation;
    Description desc; // a float attribute and its NAME_f64 are both filled in
    // In normal form (see tms_layout_import). One that is absent is all zero.
    tamis_layout inputs[MAX_INPUTS];
    tamis_layout outputs[MAX_OUTPUTS];
    bool is_padded[MAX_OUTPUTS]; // an output is indices, with -1 in the places that have none
};

static inline bool has_input(const Problem *problem, int input)
{
    return problem->inputs[input].dtype != TAMIS_NONE;
}

// Validates it.
tamis_status tms_problem_create(Problem *problem, const Operation *operation, const void *desc,
                                const tamis_layout *inputs, size_t input_count);

// Pure: no driver is called. `variant` may be NULL. On success, the caller frees list->launches.
tamis_status tms_problem_plan(const Problem *problem, const Limits *limits, const char *variant,
                              LaunchList *list);

#endif
