// The operations that cut boxes out of images: RoIAlign and instance masks.
#include "conformance/suite/operations.h"

static tamis_layout images_layout(tamis_dtype dtype, int32_t layout, int64_t batch,
                                  int64_t channels, const int64_t size[2])
{
    return layout == TAMIS_CHANNELS_LAST
               ? (tamis_layout)TAMIS_LAYOUT(dtype, batch, size[0], size[1], channels)
               : (tamis_layout)TAMIS_LAYOUT(dtype, batch, channels, size[0], size[1]);
}

static tamis_dtype draw_type_of_boxes(Random *random)
{
    return random->types == TYPES_RARE ? TAMIS_F64 : random_float_dtype(random);
}

// In and round an image of so many rows and columns. Whole and half numbers put samples on its
// edges.
static tamis_array draw_corners(Random *random, tamis_layout layout, double height, double width)
{
    const double wild[] = {NAN, INFINITY, -INFINITY, 1e30, -1e30, 3e38, -3e38, 5000, -5000};
    bool is_on_lattice = random_one_in(random, 3);
    tamis_array boxes = new_array(layout);
    for (int64_t i = 0; i < element_count(&layout); i++) {
        double side = i % 2 ? height : width, corner = side * (1.2 * random_unit(random) - 0.3);
        if (i % 4 >= 2 && !random_one_in(random, 10))
            corner = nth_number(&boxes, i - 2) + side * random_unit(random);
        corner = is_on_lattice ? round(2 * corner) / 2 : corner;
        store_number(layout.dtype, nth_element(&boxes, i),
                     random_one_in(random, 60) ? RANDOM_PICK(random, wild) : corner);
    }
    return boxes;
}

void draw_roi_align(Random *random, Case *c)
{
    static const int64_t channel_counts[] = {1, 3, 4, 16, 19, 32},
                         ratios[] = {0, 0, 0, 1, 2, 2, 3, 7};
    static const float scales[] = {1, 0.25f, 0.0625f, 0.3f, 2};
    tamis_roi_align_desc *desc = &c->desc.roi;
    desc->layout = random_one_in(random, 2);
    desc->aligned = random_one_in(random, 2);
    float scale = RANDOM_PICK(random, scales);
    desc->spatial_scale = (tamis_optional_float)TAMIS_SET(scale);
    // A few large bins, whose samples take several launches.
    bool is_large = random_one_in(random, 10);
    desc->sampling_ratio =
        is_large ? 256 * random_one_in(random, 2) : (int32_t)RANDOM_PICK(random, ratios);
    desc->output_size.count = 2;
    int64_t size[2];
    for (int axis = 0; axis < 2; axis++) {
        size[axis] = is_large ? random_between(random, 100, 270) : random_between(random, 1, 24);
        desc->output_size.at[axis] = random_between(random, 1,
                                                    is_large                   ? 2
                                                    : random_one_in(random, 8) ? 40
                                                                               : 7);
    }
    int64_t batch = random_one_in(random, 20) ? 0 : random_between(random, 1, 3);
    int64_t boxes = random_between(random, 0, is_large ? 2 : 20);
    int64_t channels = is_large ? 2 : RANDOM_PICK(random, channel_counts);
    tamis_dtype dtype = random_float_dtype(random);
    case_set_input(c, 0,
                   random_array(random, images_layout(dtype, desc->layout, batch, channels, size),
                                VALUES_NORMAL));
    const tamis_layout corners = TAMIS_LAYOUT(draw_type_of_boxes(random), boxes, 4);
    case_set_input(c, 1,
                   draw_corners(random, corners, (double)size[0] / scale, (double)size[1] / scale));
    tamis_array indices = new_array((tamis_layout)TAMIS_LAYOUT(random_index_dtype(random), boxes));
    for (int64_t i = 0; i < boxes; i++) {
        const int64_t wild[] = {-1, batch, INT64_C(1) << 32, INT32_MIN};
        store_integer(indices.layout.dtype, nth_element(&indices, i),
                      batch == 0 || random_one_in(random, 8)
                          ? RANDOM_PICK(random, wild)
                          : random_between(random, 0, batch - 1));
    }
    case_set_input(c, 2, indices);
}

bool loosen_bins(const Case *c, Leeway *leeway, Failure *why)
{
    (void)why;
    if (c->expected.has_tolerance)
        return true;
    const tamis_array *x = &c->inputs[0].data;
    double largest = 0;
    for (int64_t i = 0, count = element_count(&x->layout); i < count; i++)
        largest = isfinite(nth_number(x, i)) ? fmax(largest, fabs(nth_number(x, i))) : largest;
    tamis_dtype dtype = x->layout.dtype;
    leeway->numeric = true;
    leeway->absolute = 1e-4 * largest + (dtype == TAMIS_F16 ? 0x1p-24 : 0x1p-125);
    leeway->relative = dtype == TAMIS_F16 ? 0x1p-10 : dtype == TAMIS_BF16 ? 0x1p-7 : 0x1p-23;
    return true;
}

tamis_array draw_letterboxes(Random *random, int64_t images)
{
    const double wild[] = {NAN, INFINITY, -1, 0};
    tamis_array array = new_array((tamis_layout)TAMIS_LAYOUT(
        random->types == TYPES_USUAL ? TAMIS_F32 : TAMIS_F64, images, 6));
    for (int64_t i = 0; i < 6 * images; i++) {
        double unit = random_unit(random), usual = i % 6 < 2   ? 0.5 + unit
                                                   : i % 6 < 4 ? -20 * unit
                                                               : 900 * unit;
        store_number(array.layout.dtype, nth_element(&array, i),
                     random_one_in(random, 40) ? RANDOM_PICK(random, wild) : usual);
    }
    return array;
}

void draw_instance_masks(Random *random, Case *c)
{
    static const float steps[] = {1, 2, 4, 0.7f, 9};
    tamis_instance_masks_desc *desc = &c->desc.masks;
    desc->layout = random_one_in(random, 2);
    float step = 4;
    if (random_one_in(random, 3)) {
        step = RANDOM_PICK(random, steps);
        desc->stride = (tamis_optional_float)TAMIS_SET(step);
    }
    int64_t size[2], batch = random_between(random, 1, 2);
    int64_t detections = random_between(random, 0, 9);
    int64_t channels = random_between(random, 0, 9);
    for (int axis = 0; axis < 2; axis++)
        size[axis] = random_between(random, 1, 20);
    tamis_dtype dtype = random_float_dtype(random);
    Values values = random_one_in(random, 4) ? VALUES_FEW : VALUES_NORMAL;
    case_set_input(
        c, 0,
        random_array(random, images_layout(dtype, desc->layout, batch, channels, size), values));
    if (random_one_in(random, 2)) {
        step = RANDOM_PICK(random, steps);
        desc->step = (tamis_optional_float)TAMIS_SET(step);
        desc->output_size.count = 2;
        for (int axis = 0; axis < 2; axis++)
            size[axis] = desc->output_size.at[axis] = random_between(random, 1, 50);
        if (random_one_in(random, 2))
            case_set_input(c, 4, draw_letterboxes(random, batch));
    }
    tamis_layout layout = TAMIS_LAYOUT(draw_type_of_boxes(random), batch, detections, channels);
    case_set_input(c, 1, random_array(random, layout, values));
    layout.shape[2] = 4;
    case_set_input(c, 2,
                   draw_corners(random, layout, (double)size[0] * step, (double)size[1] * step));
    if (random_one_in(random, 2))
        case_set_input(
            c, 3, random_counts(random, (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, batch), detections));
}
