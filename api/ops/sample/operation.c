// The table and rules of sampling.
#include "api/ops/sample/sample.h"

#include "api/ops/common/table.h"

typedef tamis_sample_desc Desc;

static tamis_status require_share(const char *name, float value)
{
    return value >= 0 && value <= 1 ? TAMIS_OK
                                    : INVALID("%s is %g, but must be 0 to 1", name, (double)value);
}

static tamis_status check_attributes(const Desc *desc)
{
    if (desc->temperature.value < 0)
        return INVALID("temperature is %g, but must be 0 or more", (double)desc->temperature.value);
    if (desc->k.is_set)
        TRY(tms_require_range("k", desc->k.value, 1, INT64_MAX));
    TRY(require_share("top_p", desc->top_p.value));
    return require_share("min_p", desc->min_p.value);
}

static tamis_status infer(Problem *problem)
{
    const tamis_layout *inputs = problem->inputs, *logits = &inputs[SAMPLE_LOGITS];
    int axis = logits->rank - 1;
    if (axis < 0 || logits->shape[axis] < 1 || logits->shape[axis] > INT32_MAX)
        return INVALID("logits has shape %s, but its last axis must have 1 to 2^31 - 1 tokens",
                       SHAPE_TEXT(logits));
    TRY(check_attributes(&problem->desc.sample));
    TRY(tms_require_shape("uniform", &inputs[SAMPLE_UNIFORM], "logits", axis, logits->shape));
    tamis_layout settings = *logits;
    settings.shape[axis] = 3;
    if (has_input(problem, SAMPLE_SETTINGS))
        TRY(tms_require_shape("settings", &inputs[SAMPLE_SETTINGS], "logits", settings.rank,
                              settings.shape));
    if (has_input(problem, SAMPLE_BIAS))
        TRY(tms_require_shape("bias", &inputs[SAMPLE_BIAS], "logits", logits->rank, logits->shape));
    tamis_layout *outputs = problem->outputs;
    outputs[SAMPLE_INDICES] = outputs[SAMPLE_PROBABILITIES] = outputs[SAMPLE_COUNT] =
        inputs[SAMPLE_UNIFORM];
    outputs[SAMPLE_COUNT].dtype = TAMIS_I32;
    problem->is_padded[SAMPLE_INDICES] = true;
    return tms_resolve_index_type(problem->desc.sample.index_dtype, logits->shape[axis] - 1,
                                  &outputs[SAMPLE_INDICES].dtype);
}

static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    if (axis == problem->inputs[SAMPLE_LOGITS].rank - 1)
        return input == SAMPLE_SETTINGS ? FIXED_SIZE : MAIN_SIZE;
    return axis == 0 ? BATCH_SIZE : FIXED_SIZE;
}

// clang-format off
static const tamis_attribute_info attributes[] = {
    OPTIONAL_ATTRIBUTE(Desc, temperature, FLOAT, .default_text = "1", .example = "0.8",
                       .help = "divides the logits; 0 takes the best"),
    OPTIONAL_ATTRIBUTE(Desc, k, INT, .default_text = "none", .help = "keep only the best so many"),
    OPTIONAL_ATTRIBUTE(Desc, top_p, FLOAT, .default_text = "1",
                       .help = "keep the best, up to this share of the weight"),
    OPTIONAL_ATTRIBUTE(Desc, min_p, FLOAT, .default_text = "0",
                       .help = "drop those below this share of the best one's weight"),
    INDEX_DTYPE_ATTRIBUTE(Desc),
    {0}};

#define F32_TYPE TYPE_BIT(TAMIS_F32)

const Operation tms_sample = {
    OPERATION(TAMIS_OP_SAMPLE, "sample", Desc, min_p, "a token drawn from each row of logits"),
    .attributes = attributes,
    .inputs = {TENSOR("logits", NARROW_FLOAT_TYPES, .help = "[..., V]"),
               TENSOR("uniform", F32_TYPE, .help = "[...], a random number from 0 to 1 for each row"),
               TENSOR("settings", F32_TYPE, .is_optional = true,
                      .help = "[..., 3], each row's temperature, top_p and min_p"),
               TENSOR("bias", FLOAT_TYPES, .is_optional = true, .help = "is added to the logits")},
    .outputs = {TENSOR("indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES,
                       .help = "the tokens; -1 for a row with none"),
                TENSOR("probabilities", F32_TYPE, .help = "their shares of the weight that was kept"),
                TENSOR("count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .help = "how many were kept")},
    .infer = infer, .plan = tms_sample_plan, .variants = tms_sample_variants,
    .size_of_axis = size_of_axis};
// clang-format on
