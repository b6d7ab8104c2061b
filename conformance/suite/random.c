#include "conformance/suite/random.h"

#include <stdio.h>
#include <stdlib.h>

// SplitMix64.
uint64_t random_bits(Random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

int64_t random_between(Random *random, int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

bool random_one_in(Random *random, int64_t chances)
{
    return random_between(random, 1, chances) == 1;
}

double random_unit(Random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

// A sum of four uniform values: close enough to normal, and the same with every maths library.
double random_normal(Random *random)
{
    uint64_t bits = random_bits(random), sum = 0;
    for (int i = 0; i < 4; i++)
        sum += bits >> 16 * i & 0xffff;
    return (((double)sum + random_unit(random)) / 65536 - 2) * 1.732;
}

void random_permutation(Random *random, int64_t *values, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t other = random_between(random, 0, i);
        values[i] = other < i ? values[other] : i;
        values[other] = i;
    }
}

tamis_dtype random_dtype(Random *random)
{
    static const tamis_dtype rare[] = {TAMIS_I16, TAMIS_U16,  TAMIS_U32, TAMIS_I64,
                                       TAMIS_U64, TAMIS_BOOL, TAMIS_F64, TAMIS_I8};
    if (random->types == TYPES_RARE)
        return RANDOM_PICK(random, rare);
    return random_one_in(random, 3) ? TAMIS_F32 : (tamis_dtype)random_between(random, 1, TAMIS_I64);
}

tamis_dtype random_float_dtype(Random *random)
{
    static const tamis_dtype dtypes[] = {TAMIS_F32, TAMIS_F32, TAMIS_F16, TAMIS_BF16};
    if (needs_f64(random->types) && !random_one_in(random, 4))
        return TAMIS_F64;
    return RANDOM_PICK(random, dtypes);
}

tamis_dtype random_index_dtype(Random *random)
{
    return random_one_in(random, 2) ? TAMIS_I32 : TAMIS_I64;
}

tamis_array new_array(tamis_layout layout)
{
    tamis_array array;
    Failure failure;
    if (!array_create(&array, &layout, &failure)) {
        fprintf(stderr, "tamis: %s\n", failure.text);
        exit(EXIT_FAILURE);
    }
    return array;
}

static double draw_value(Random *random, Values values, int64_t position)
{
    const double special[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-40, -1e-40, 6e-8};
    switch (values) {
    case VALUES_FEW:
        return (double)random_between(random, -2, 2);
    case VALUES_RISING:
        return (double)position / 16;
    case VALUES_FALLING:
        return (double)-position / 16;
    case VALUES_PERIODIC:
        return position / 4 % 64 < 12 ? 1000 + (double)position / 16 : random_normal(random);
    case VALUES_SPECIAL:
        return random_one_in(random, 8) ? RANDOM_PICK(random, special) : random_normal(random);
    default:
        return random_normal(random);
    }
}

tamis_array random_array(Random *random, tamis_layout layout, Values values)
{
    tamis_array array = new_array(layout);
    for (int64_t i = 0, count = element_count(&layout); i < count; i++) {
        void *element = nth_element(&array, i);
        if (values == VALUES_ANY_BITS || (values == VALUES_SPECIAL && !is_float(layout.dtype))) {
            uint64_t bits = random_bits(random);
            memcpy(element, &bits, tamis_dtype_size(layout.dtype));
        } else {
            double value = draw_value(random, values, i);
            if (is_float(layout.dtype))
                store_number(layout.dtype, element, value);
            else
                store_integer(layout.dtype, element, (int64_t)(16 * value));
        }
        if (layout.dtype == TAMIS_BOOL)
            *(uint8_t *)element = *(uint8_t *)element >> 4 & 1;
    }
    return array;
}

tamis_array random_counts(Random *random, tamis_layout layout, int64_t most)
{
    layout.dtype = TAMIS_I32;
    tamis_array counts = new_array(layout);
    for (int64_t i = 0; i < element_count(&layout); i++)
        store_integer(TAMIS_I32, nth_element(&counts, i), random_between(random, -2, most + 2));
    return counts;
}

tamis_array clustered_boxes(Random *random, int64_t count)
{
    tamis_array boxes = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, count, 4));
    uint64_t scene = random_bits(random);
    for (int64_t i = 0; i < count; i++) {
        Random object = {scene ^ (uint64_t)random_between(random, 0, count / 20) << 32};
        float *box = nth_element(&boxes, 4 * i);
        for (int axis = 0; axis < 2; axis++) {
            double size = random_unit(&object);
            size = 16 + 184 * size * size;
            double centre = 1280 * random_unit(&object);
            centre += 0.1 * size * random_normal(random);
            size *= 1 + 0.15 * random_normal(random);
            box[axis] = (float)(centre - size / 2);
            box[axis + 2] = (float)(centre + size / 2);
        }
    }
    return boxes;
}

void maybe_make_view(Random *random, Input *input)
{
    const tamis_array dense = input->data;
    if (!dense.data || is_empty(&dense.layout) || !random_one_in(random, 3))
        return;
    tamis_array view = {dense.layout, NULL};
    view.layout.flags = TAMIS_LAYOUT_STRIDED;
    int rank = view.layout.rank;
    int64_t order[TAMIS_MAX_RANK] = {0}, span = random_one_in(random, 4) ? 2 : 1;
    random_permutation(random, order, rank);
    bool permuted = random_one_in(random, 2);
    for (int i = rank - 1; i >= 0; i--) {
        int64_t axis = permuted ? order[i] : i;
        view.layout.strides[axis] = random_one_in(random, 12) ? 0 : span;
        span = span * view.layout.shape[axis] + random_between(random, 0, 2);
    }
    input->offset = random_between(random, 0, 9);
    input->view = view.layout;
    input->data = random_array(
        random, (tamis_layout)TAMIS_LAYOUT(dense.layout.dtype, input->offset + span), VALUES_FEW);
    view.data = nth_element(&input->data, input->offset);
    Point point = {{0}};
    int64_t position = 0;
    do {
        memcpy(element_at(&view, &point), nth_element(&dense, position++),
               tamis_dtype_size(dense.layout.dtype));
    } while (next_point(&point, &view.layout));
    free(dense.data);
}

int64_t random_size(Random *random, int64_t most_bits)
{
    int64_t power = INT64_C(1) << random_between(random, 1, most_bits);
    return random_one_in(random, 3) ? random_between(random, 1, power)
                                    : power + random_between(random, -1, 1);
}
