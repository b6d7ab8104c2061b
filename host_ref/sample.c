// Sorts each row, and follows the manual's steps in turn.
#include "host_ref/images.h"
#include "host_ref/reference.h"
#include "host_ref/weights.h"

#include <stdlib.h>

enum { LOGITS, UNIFORM, SETTINGS, BIAS };

typedef struct {
    float logit;
    int32_t index;
} Token;

static int best_first(const void *first, const void *second)
{
    const Token *a = first, *b = second;
    return a->logit != b->logit ? (a->logit < b->logit) - (a->logit > b->logit)
                                : a->index - b->index;
}

// Returns how many take part.
static int64_t sort_row(const tamis_array *inputs, Point at, Token *tokens, Watch *watch)
{
    int axis = inputs[LOGITS].layout.rank - 1;
    int64_t count = 0;
    for (; at.at[axis] < inputs[LOGITS].layout.shape[axis] && goes_on(watch, 1); at.at[axis]++) {
        float logit = float_at(&inputs[LOGITS], at);
        if (inputs[BIAS].layout.dtype != TAMIS_NONE)
            logit = plus(flushed(logit), flushed(float_at(&inputs[BIAS], at)));
        if (takes_part(logit))
            tokens[count++] = (Token){logit, (int32_t)at.at[axis]};
    }
    tms_reference_sort(tokens, (size_t)count, sizeof *tokens, best_first, watch);
    return count;
}

static float clamped(float value, float most, float usual)
{
    return isnan(value) ? usual : value > 0 ? fminf(value, most) : 0;
}

static float setting(const tamis_array *settings, Point row, int number,
                     tamis_optional_float attribute, float usual)
{
    if (settings->layout.dtype == TAMIS_NONE)
        return attribute.is_set ? attribute.value : usual;
    row.at[settings->layout.rank - 1] = number;
    return clamped(float_at(settings, row), number == 0 ? INFINITY : 1, usual);
}

// A share below 1, which is cut to 32 bits of fraction.
static uint64_t part_of(uint64_t weight, float share, bool rounds_up)
{
    uint64_t fraction = (uint64_t)ldexpf(share, 32), low = (weight & UINT32_MAX) * fraction;
    return (weight >> 32) * fraction + (low >> 32) + (rounds_up && (low & UINT32_MAX) != 0);
}

typedef struct {
    int64_t count;
    uint64_t weight;
} Run;

// The shortest from the start that has a token and weighs `goal`, or else all of them.
static Run run_reaching(const Weighing *weighing, const Token *tokens, int64_t count, uint64_t goal,
                        Watch *watch)
{
    Run run = {0};
    while (run.count < count && (run.count == 0 || run.weight < goal) && goes_on(watch, 4))
        run.weight += integer_weight_of(weighing, tokens[run.count++].logit);
    return run;
}

static void sample_row(const tamis_sample_desc *desc, const tamis_array *inputs, Point row,
                       Token *tokens, const tamis_array *outputs, Watch *watch)
{
    const tamis_layout *logits = &inputs[LOGITS].layout;
    float temperature = setting(&inputs[SETTINGS], row, 0, desc->temperature, 1);
    float top_p = setting(&inputs[SETTINGS], row, 1, desc->top_p, 1);
    float min_p = setting(&inputs[SETTINGS], row, 2, desc->min_p, 0);
    int64_t count = sort_row(inputs, row, tokens, watch);
    int64_t k = temperature == 0 ? 1 : desc->k.is_set ? desc->k.value : count;
    count = count < k ? count : k;
    const Weighing weighing =
        weighing_of(count ? tokens[0].logit : 0, temperature, logits->shape[logits->rank - 1]);
    while (count > 0 && isinf(tokens[0].logit) && !isinf(tokens[count - 1].logit))
        count--;
    if (top_p < 1) {
        uint64_t total = run_reaching(&weighing, tokens, count, UINT64_MAX, watch).weight;
        count = run_reaching(&weighing, tokens, count, part_of(total, top_p, true), watch).count;
    }
    while (count > 0 && weight_of(&weighing, tokens[count - 1].logit) < min_p && goes_on(watch, 4))
        count--;
    uint64_t kept = run_reaching(&weighing, tokens, count, UINT64_MAX, watch).weight;
    float uniform = clamped(float_at(&inputs[UNIFORM], row), nextafterf(1, 0), 0);
    int64_t drawn =
        run_reaching(&weighing, tokens, count, part_of(kept, uniform, false) + 1, watch).count - 1;
    store_integer(outputs[0].layout.dtype, element_at(&outputs[0], &row),
                  drawn < 0 ? -1 : tokens[drawn].index);
    *(float *)element_at(&outputs[1], &row) =
        drawn < 0 ? 0 : share_of(&weighing, tokens[drawn].logit, kept);
    store_integer(TAMIS_I32, element_at(&outputs[2], &row), count);
}

ReferenceResult tms_reference_sample(const tamis_sample_desc *desc, const tamis_array *inputs,
                                     const tamis_array *outputs, Watch *watch)
{
    const tamis_layout *logits = &inputs[LOGITS].layout, *rows = &outputs[0].layout;
    if (!has_shape(rows, logits->rank - 1, logits->shape))
        return REFERENCE_OTHER_SHAPE;
    if (is_empty(rows))
        return REFERENCE_DONE;
    Token *tokens = calloc((size_t)logits->shape[rows->rank], sizeof *tokens);
    if (!tokens)
        return REFERENCE_NO_MEMORY;
    Point row = {{0}};
    do
        sample_row(desc, inputs, row, tokens, outputs, watch);
    while (next_point(&row, rows) && goes_on(watch, 1));
    free(tokens);
    return REFERENCE_DONE;
}
