#include "conformance/suite/operations.h"

// A bell curve, as a language model gives, or one of the suite's harder kinds.
static tamis_array draw_logits(Random *random, tamis_layout layout)
{
    if (random_one_in(random, 2))
        return random_array(random, layout, (Values)random_between(random, 0, VALUES_KINDS - 1));
    const double spreads[] = {0, 1e-4, 0.5, 3, 3, 40}, means[] = {0, 0, 20, -3e4},
                 masks[] = {-INFINITY, -1e9, -100};
    double spread = RANDOM_PICK(random, spreads);
    double mean = RANDOM_PICK(random, means);
    double mask = RANDOM_PICK(random, masks);
    int64_t unmasked = random_one_in(random, 3) ? random_between(random, 1, 300) : 1;
    tamis_array logits = new_array(layout);
    for (int64_t i = 0; i < element_count(&layout); i++) {
        double logit = mean + spread * random_normal(random);
        store_number(layout.dtype, nth_element(&logits, i),
                     random_one_in(random, unmasked) ? logit : mask);
    }
    return logits;
}

static float draw_share(Random *random)
{
    const float shares[] = {0, 1, 0.5f, 0.9f, 0.9f, 0.99999994f, 1e-7f, 1e-30f};
    return random_one_in(random, 2) ? RANDOM_PICK(random, shares) : (float)random_unit(random);
}

static float draw_temperature(Random *random)
{
    const float temperatures[] = {0, 1, 1, 0.7f, 0.7f, 1.5f, 0.01f, 100, 1e-30f, 1e37f, INFINITY};
    return RANDOM_PICK(random, temperatures);
}

// Every `period`-th, from the first, is a temperature. Now and then one is out of range.
static tamis_array draw_settings(Random *random, tamis_layout layout, int64_t period)
{
    const float strays[] = {NAN, -1, 2, -0.0f, INFINITY, -INFINITY};
    layout.dtype = TAMIS_F32;
    tamis_array settings = new_array(layout);
    for (int64_t i = 0; i < element_count(&layout); i++) {
        float value = period && i % period == 0 ? draw_temperature(random) : draw_share(random);
        value = period && i % period == 2 && random_one_in(random, 2) ? 0 : value;
        ((float *)settings.data)[i] =
            random_one_in(random, 12) ? RANDOM_PICK(random, strays) : value;
    }
    return settings;
}

void draw_sample(Random *random, Case *c)
{
    const tamis_dtype dtypes[] = {TAMIS_F32, TAMIS_F32, TAMIS_F16, TAMIS_BF16};
    tamis_sample_desc *desc = &c->desc.sample;
    tamis_layout layout = {RANDOM_PICK(random, dtypes), 0};
    layout.rank = (int32_t)random_between(random, 1, 3);
    int axis = layout.rank - 1;
    int64_t size = layout.shape[axis] = random_size(random, random_one_in(random, 2) ? 16 : 13);
    for (int64_t i = 0, room = 70000 / size; i < axis; room /= layout.shape[i++])
        layout.shape[i] = random_between(random, 1, room > 5 ? 5 : room);
    case_set_input(c, 0, draw_logits(random, layout));
    tamis_layout rows = layout, bias = layout;
    rows.rank = axis;
    case_set_input(c, 1, draw_settings(random, rows, 0));
    layout.shape[axis] = 3;
    if (random_one_in(random, 4))
        case_set_input(c, 2, draw_settings(random, layout, 3));
    bias.dtype = random->types == TYPES_RARE
                     ? random_one_in(random, 2) ? TAMIS_F64 : RANDOM_PICK(random, dtypes)
                     : TAMIS_F32;
    if (random->types == TYPES_RARE || (bias.dtype == layout.dtype && random_one_in(random, 3)))
        case_set_input(c, 3, draw_logits(random, bias));
    if (random_one_in(random, 2))
        desc->temperature = (tamis_optional_float)TAMIS_SET(draw_temperature(random));
    if (random_one_in(random, 2))
        desc->k = (tamis_optional_int)TAMIS_SET(random_size(random, 12));
    if (!random_one_in(random, 3))
        desc->top_p = (tamis_optional_float)TAMIS_SET(draw_share(random));
    if (random_one_in(random, 4))
        desc->min_p = (tamis_optional_float)TAMIS_SET(draw_share(random));
    desc->index_dtype = random_index_dtype(random);
}
