// The table and rules of top-k.
#include "api/ops/topk/topk.h"

#include "api/ops/common/table.h"

// A threshold or a valid_count adds the output count, shaped as x without the axis.
static tamis_status infer_count(Problem *problem, int axis)
{
    const tamis_optional_float *threshold = &problem->desc.topk.threshold;
    const tamis_layout *x = &problem->inputs[0], *valid_count = &problem->inputs[TOPK_VALID_COUNT];
    tamis_layout count = {TAMIS_I32, x->rank - 1};
    for (int i = 0; i < count.rank; i++)
        count.shape[i] = x->shape[i + (i >= axis)];
    if (has_input(problem, TOPK_VALID_COUNT))
        TRY(tms_require_shape("valid_count", valid_count, "x", count.rank, count.shape));
    if (!threshold->is_set && !has_input(problem, TOPK_VALID_COUNT))
        return TAMIS_OK;
    problem->outputs[TOPK_COUNT] = count;
    problem->is_padded[TOPK_INDICES] = problem->is_padded[TOPK_QUOTIENTS] =
        problem->is_padded[TOPK_REMAINDERS] = true;
    return tms_require_range("with a count, k", problem->desc.topk.k, 0, INT32_MAX);
}

static tamis_status infer_split(Problem *problem)
{
    const tamis_optional_int *divisor = &problem->desc.topk.divisor;
    if (!divisor->is_set)
        return TAMIS_OK;
    problem->outputs[TOPK_QUOTIENTS] = problem->outputs[TOPK_REMAINDERS] =
        problem->outputs[TOPK_INDICES];
    return tms_require_range("divisor", divisor->value, 1, INT32_MAX);
}

static tamis_status infer_probabilities(Problem *problem)
{
    const tamis_topk_desc *desc = &problem->desc.topk;
    if (desc->probabilities == TAMIS_PROBABILITIES_NONE)
        return TAMIS_OK;
    if (desc->smallest)
        return INVALID("probabilities is given, which needs largest");
    problem->outputs[TOPK_PROBABILITIES] = problem->outputs[TOPK_VALUES];
    problem->outputs[TOPK_PROBABILITIES].dtype = TAMIS_F32;
    return tms_require_type("with probabilities, x", problem->inputs[0].dtype, NARROW_FLOAT_TYPES);
}

static tamis_status infer(Problem *problem)
{
    const tamis_topk_desc *desc = &problem->desc.topk;
    const tamis_layout *x = &problem->inputs[0];
    int axis;
    TRY(tms_resolve_axis(desc->axis.is_set ? desc->axis.value : -1, x, &axis));
    TRY(tms_require_range("k", desc->k, 0, INT64_MAX));
    if (desc->k > x->shape[axis] + problem->inputs[TOPK_EARLIER_VALUES].shape[axis])
        return INVALID("k is %" PRId64 ", but axis %d of x has %" PRId64 " elements", desc->k, axis,
                       x->shape[axis]);
    TRY(tms_require_range("first_index", desc->first_index, 0, INT64_MAX - MAX_EXTENT));
    if (desc->partitions.is_set)
        TRY(tms_require_range("partitions", desc->partitions.value, 1, INT64_MAX));

    tamis_layout *values = &problem->outputs[0], *indices = &problem->outputs[1];
    *values = *x;
    values->shape[axis] = desc->k;
    *indices = *values;
    TRY(tms_resolve_index_type(desc->index_dtype, desc->first_index + x->shape[axis] - 1,
                               &indices->dtype));
    TRY(infer_count(problem, axis));
    TRY(infer_split(problem));
    return infer_probabilities(problem);
}

static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    int along = tms_topk_axis(problem);
    if (input == TOPK_VALID_COUNT)
        return axis == 0 ? BATCH_SIZE : FIXED_SIZE;
    return axis == along ? MAIN_SIZE : axis == (along == 0) ? BATCH_SIZE : FIXED_SIZE;
}

static const char *const orders[] = {"numeric", "total"};
static const char *const softmaxes[] = {"none", "row", "kept"};

typedef tamis_topk_desc Desc;

// clang-format off
static const tamis_attribute_info attributes[] = {
    ATTRIBUTE(Desc, k, INT, .flags = TAMIS_ATTRIBUTE_REQUIRED, .example = "5",
              .help = "how many to select"),
    OPTIONAL_ATTRIBUTE(Desc, axis, INT, .flags = TAMIS_ATTRIBUTE_AXIS, .default_text = "-1",
                       .help = "axis to select along"),
    NAMED_ATTRIBUTE("largest", Desc, smallest, FLAG, .flags = TAMIS_ATTRIBUTE_NEGATED,
                    .default_text = "true", .help = "the largest are the best"),
    ATTRIBUTE(Desc, order, CHOICE, CHOICES(orders), .default_text = "numeric",
              .help = "how NaN and -0 compare"),
    OPTIONAL_ATTRIBUTE(Desc, partitions, INT, .default_text = "1",
                       .help = "take the axis in this many pieces"),
    ATTRIBUTE(Desc, first_index, INT, .default_text = "0", .help = "added to every index"),
    OPTIONAL_ATTRIBUTE(Desc, threshold, FLOAT, WITH_F64(Desc, threshold), .default_text = "none",
                       .help = "only better values take part, and are counted"),
    OPTIONAL_ATTRIBUTE(Desc, divisor, INT, .default_text = "none",
                       .help = "also give each index divided by this, and the rest"),
    INDEX_DTYPE_ATTRIBUTE(Desc),
    ATTRIBUTE(Desc, probabilities, CHOICE, CHOICES(softmaxes), .default_text = "none",
              .help = "also give the softmax of the whole axis, or of those selected"),
    {0}};

#define INDICES(name, ...) TENSOR(name, INDEX_TYPES, .role = TAMIS_ROLE_INDICES, __VA_ARGS__)
#define ROWS TENSOR("x", ALL_TYPES, .help = "what to select from")
#define AS_TOPK \
    OPERATION(TAMIS_OP_TOPK, "topk", Desc, index_dtype, "the best k along an axis, in order"), \
    .attributes = attributes, \
    .outputs = {TENSOR("values", ALL_TYPES, .role = TAMIS_ROLE_ELEMENTS, .help = "best first"), \
                INDICES("indices", .help = "their places on the axis"), \
                TENSOR("count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .is_optional = true, \
                       .help = "how many were found"), \
                INDICES("quotients", .is_optional = true, .help = "indices / divisor"), \
                INDICES("remainders", .is_optional = true, .help = "indices % divisor"), \
                TENSOR("probabilities", TYPE_BIT(TAMIS_F32), .is_optional = true, \
                       .help = "the softmax at each value")}, \
    .infer = infer, .plan = tms_topk_plan, .variants = tms_topk_variants, .size_of_axis = size_of_axis

const Operation tms_topk = {
    AS_TOPK,
    .inputs = {ROWS,
               TENSOR("valid_count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .is_optional = true,
                      .help = "how many of each row take part")}};

const Operation tms_topk_feed = {
    AS_TOPK,
    .inputs = {ROWS,
               [TOPK_EARLIER_VALUES] = TENSOR("earlier values", ALL_TYPES, .is_optional = true),
               [TOPK_EARLIER_INDICES] = INDICES("earlier indices", .is_optional = true)}};
// clang-format on
