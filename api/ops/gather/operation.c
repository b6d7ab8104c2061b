// The tables of the gathers. Their rules are in lower.c.
#include "api/ops/gather/gather.h"

#include "api/ops/common/table.h"

static tamis_status infer(Problem *problem)
{
    GatherJob job;
    return tms_gather_lower(problem, &job, &problem->outputs[0]);
}

static bool expect_padding(Problem *problem)
{
    int32_t *wrap = problem->op == TAMIS_OP_GATHER_SLICES ? &problem->desc.slices.wrap_negative
                                                          : &problem->desc.gather.wrap_negative;
    if (*wrap != TAMIS_WRAP_DEFAULT)
        return false;
    *wrap = TAMIS_WRAP_PADDING;
    return true;
}

// Some first axes must agree, which the sizes that are tried also do now and then.
static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    (void)problem;
    if (input == 0)
        return axis == 0 ? BATCH_SIZE : FIXED_SIZE;
    return axis == 0 ? MAIN_SIZE : axis == 1 ? OTHER_SIZE : FIXED_SIZE;
}

static const char *const wraps[] = {
    [TAMIS_WRAP_ON] = "true", [TAMIS_WRAP_OFF] = "false", [TAMIS_WRAP_PADDING] = "padding"};
static const char *const policies[] = {[TAMIS_OUT_OF_RANGE_ERROR] = "error",
                                       [TAMIS_OUT_OF_RANGE_CLAMP] = "clamp",
                                       [TAMIS_OUT_OF_RANGE_FILL] = "fill"};

typedef tamis_gather_desc Desc;
typedef tamis_gather_slices_desc SlicesDesc;

// clang-format off
#define AXIS_ATTRIBUTE \
    ATTRIBUTE(Desc, axis, INT, .flags = TAMIS_ATTRIBUTE_AXIS, .default_text = "0", \
              .help = "axis of x to index")
#define BATCH_ATTRIBUTE \
    ATTRIBUTE(Desc, batch_dims, INT, .default_text = "0", \
              .help = "leading axes that x and indices share")
#define POLICY_ATTRIBUTES(type, wrap, policy) \
    ATTRIBUTE(type, wrap_negative, CHOICE, CHOICES(wraps), .default_text = (wrap), \
              .help = "count a negative index from the end"), \
    ATTRIBUTE(type, out_of_range, CHOICE, CHOICES(policies), .default_text = (policy), \
              .help = "what a bad index does")

static const tamis_attribute_info gather_attributes[] = {
    AXIS_ATTRIBUTE, BATCH_ATTRIBUTE, POLICY_ATTRIBUTES(Desc, "true", "error"), {0}};
static const tamis_attribute_info elements_attributes[] = {
    AXIS_ATTRIBUTE, POLICY_ATTRIBUTES(Desc, "true", "error"), {0}};
static const tamis_attribute_info nd_attributes[] = {
    BATCH_ATTRIBUTE, POLICY_ATTRIBUTES(Desc, "true", "error"), {0}};

static const tamis_attribute_info slices_attributes[] = {
    ATTRIBUTE(SlicesDesc, offset_dims, LIST, .flags = TAMIS_ATTRIBUTE_REQUIRED, .example = "1",
              .help = "axes of y that run over a slice"),
    ATTRIBUTE(SlicesDesc, collapsed_slice_dims, LIST, .flags = TAMIS_ATTRIBUTE_REQUIRED,
              .example = "0", .help = "axes of x that a slice drops"),
    ATTRIBUTE(SlicesDesc, start_index_map, LIST, .flags = TAMIS_ATTRIBUTE_REQUIRED,
              .example = "0,1", .help = "axis of x for each index component"),
    ATTRIBUTE(SlicesDesc, index_vector_dim, INT, .flags = TAMIS_ATTRIBUTE_REQUIRED, .example = "1",
              .help = "axis of indices with the components"),
    ATTRIBUTE(SlicesDesc, slice_sizes, LIST, .flags = TAMIS_ATTRIBUTE_REQUIRED, .example = "1,8",
              .help = "size of a slice on each axis of x"),
    ATTRIBUTE(SlicesDesc, operand_batching_dims, LIST, .default_text = "none",
              .help = "batch axes of x"),
    ATTRIBUTE(SlicesDesc, start_indices_batching_dims, LIST, .default_text = "none",
              .help = "their partners in indices"),
    POLICY_ATTRIBUTES(SlicesDesc, "false", "clamp"),
    {0}};

#define AS_EVERY_GATHER \
    .inputs = {TENSOR("x", ALL_TYPES, .help = "what to pick from"), \
               TENSOR("indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES, .help = "what to pick")}, \
    .outputs = {TENSOR("y", ALL_TYPES, .role = TAMIS_ROLE_ELEMENTS, .help = "what was picked")}, \
    .infer = infer, .plan = tms_gather_plan, .variants = tms_gather_variants, \
    .expect_padding = expect_padding, .size_of_axis = size_of_axis

const Operation tms_gather = {
    OPERATION(TAMIS_OP_GATHER, "gather", Desc, out_of_range, "slices along an axis, by index"),
    .attributes = gather_attributes, AS_EVERY_GATHER};

const Operation tms_gather_elements = {
    OPERATION(TAMIS_OP_GATHER_ELEMENTS, "gather_elements", Desc, out_of_range,
              "elements along an axis, by index"),
    .attributes = elements_attributes, AS_EVERY_GATHER};

const Operation tms_gather_nd = {
    OPERATION(TAMIS_OP_GATHER_ND, "gather_nd", Desc, out_of_range, "slices by coordinates"),
    .attributes = nd_attributes, AS_EVERY_GATHER};

const Operation tms_gather_slices = {
    OPERATION(TAMIS_OP_GATHER_SLICES, "gather_slices", SlicesDesc, out_of_range,
              "StableHLO's general gather"),
    .attributes = slices_attributes, AS_EVERY_GATHER};
// clang-format on
