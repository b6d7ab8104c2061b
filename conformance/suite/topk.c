#include "conformance/suite/operations.h"

static void draw_limits(Random *random, Case *c, int axis)
{
    const float thresholds[] = {0, -0.0f, 1, -2, 2.5f, 1e-40f, 0.1f, INFINITY, -INFINITY};
    tamis_topk_desc *desc = &c->desc.topk;
    tamis_layout rows = c->inputs[0].view;
    int64_t size = rows.shape[axis];
    const double wide_thresholds[] = {0.1,   -0.5,   16,     127,    255.5,   256,   -129,
                                      65535, 0x1p62, 0x1p63, 0x1p64, -0x1p63, 1e300, 1e-310};
    if (random->types == TYPES_RARE && random_one_in(random, 3))
        desc->threshold_f64 = RANDOM_PICK(random, wide_thresholds);
    else if ((rows.dtype <= TAMIS_BF16 || random->types == TYPES_RARE) && random_one_in(random, 3))
        desc->threshold = (tamis_optional_float)TAMIS_SET(RANDOM_PICK(random, thresholds));
    if (random_one_in(random, 6))
        desc->divisor = (tamis_optional_int)TAMIS_SET(random_size(random, 12));
    rows.rank--;
    for (int i = axis; i < rows.rank; i++)
        rows.shape[i] = rows.shape[i + 1];
    if (random_one_in(random, 5))
        case_set_input(c, 1,
                       random_counts(random, rows, random_one_in(random, 2) ? size : desc->k));
}

void draw_topk(Random *random, Case *c)
{
    tamis_topk_desc *desc = &c->desc.topk;
    tamis_layout x = {random_dtype(random), 0};
    if (random->types == TYPES_HEADS) {
        x.dtype = (tamis_dtype)random_between(random, TAMIS_F32, TAMIS_BF16);
        desc->probabilities =
            random_between(random, TAMIS_PROBABILITIES_ROW, TAMIS_PROBABILITIES_KEPT);
    }
    x.rank = (int32_t)random_between(random, 1, 4);
    int axis = random_one_in(random, 2) ? x.rank - 1 : (int)random_between(random, 0, x.rank - 1);
    int64_t size = x.shape[axis] = random_size(random, 16);
    for (int64_t i = 0, room = 70000 / size; i < x.rank; i++) {
        if (i == axis)
            continue;
        x.shape[i] = random_between(random, 1, room > 12 ? 12 : room);
        room /= x.shape[i];
    }
    desc->k = random_one_in(random, 6) ? size : random_size(random, 10);
    desc->k = desc->k <= size ? desc->k : random_between(random, 0, size);
    desc->axis = (tamis_optional_int)TAMIS_SET(random_one_in(random, 2) ? axis : axis - x.rank);
    desc->smallest = random_one_in(random, 2) && !desc->probabilities;
    desc->order = random_one_in(random, 4);
    desc->index_dtype = random_index_dtype(random);
    if (desc->index_dtype == TAMIS_I64 && random_one_in(random, 3))
        desc->first_index = (INT64_C(1) << 32) - size / 2;
    if (random_one_in(random, 6))
        desc->partitions = (tamis_optional_int)TAMIS_SET(random_between(random, 1, 7));
    Values values = (Values)random_between(random, 0, VALUES_KINDS - 1);
    case_set_input(c, 0, random_array(random, x, values));
    draw_limits(random, c, axis);
}

void follow_cut_with_k(Case *c, int64_t old_size, int64_t size)
{
    if (c->desc.topk.k == old_size)
        c->desc.topk.k = size;
}
