// All in f32, with one rounding for each operation.
#include "host_ref/images.h"
#include "host_ref/maths.h"
#include "host_ref/reference.h"

typedef struct {
    const tamis_instance_masks_desc *desc;
    tamis_array prototypes, coefficients, boxes, count, image;
} Segmentation;

typedef struct {
    int64_t cells[2];
    float fraction;
} Neighbours;

// `at` is the image and the detection. False for a pixel outside the box.
static bool find_neighbours(const Segmentation *s, Point at, int axis, int64_t pixel,
                            Neighbours *found)
{
    float stride = s->desc->stride.is_set ? s->desc->stride.value : 4;
    float step = s->desc->step.is_set ? s->desc->step.value : stride,
          edge = times((float)pixel, step);
    if (!(float_at(&s->boxes, (Point){{at.at[0], at.at[1], axis}}) <= edge &&
          edge < float_at(&s->boxes, (Point){{at.at[0], at.at[1], axis + 2}})))
        return false;
    bool has_image = s->image.layout.dtype != TAMIS_NONE;
    float scale = has_image ? flushed(float_at(&s->image, (Point){{at.at[0], axis}})) : 1;
    float shift = has_image ? flushed(float_at(&s->image, (Point){{at.at[0], axis + 2}})) : 0;
    float cell = times(scale, stride), slope = quotient(step, cell),
          start = minus(quotient(-shift, cell), HALF);
    if (!(isfinite(cell) && cell > 0 && isfinite(slope) && isfinite(start)))
        return false;
    int64_t last = s->prototypes.layout.shape[3 - axis] - 1;
    float place = fminf(fmaxf(((float)pixel + HALF) * slope + start, 0), (float)last);
    int64_t low = (int64_t)place;
    *found = (Neighbours){{low, low < last ? low + 1 : low}, place - (float)low};
    return true;
}

static float logit_at(const Segmentation *s, Point at, int64_t row, int64_t column)
{
    float sum = 0;
    for (int64_t m = 0; m < s->prototypes.layout.shape[1]; m++)
        sum += float_at(&s->prototypes, (Point){{at.at[0], m, row, column}}) *
               float_at(&s->coefficients, (Point){{at.at[0], at.at[1], m}});
    return sum;
}

static float between(float low, float high, float fraction)
{
    return low * (1 - fraction) + high * fraction;
}

static bool is_set(const Segmentation *s, Point at)
{
    Neighbours rows, columns;
    if ((s->count.layout.dtype != TAMIS_NONE &&
         at.at[1] >= load_integer(TAMIS_I32, element_at(&s->count, &at))) ||
        !find_neighbours(s, at, 1, at.at[2], &rows) ||
        !find_neighbours(s, at, 0, at.at[3], &columns))
        return false;
    float along[2];
    for (int i = 0; i < 2; i++)
        along[i] = between(logit_at(s, at, rows.cells[i], columns.cells[0]),
                           logit_at(s, at, rows.cells[i], columns.cells[1]), columns.fraction);
    return between(along[0], along[1], rows.fraction) > 0;
}

ReferenceResult tms_reference_instance_masks(const tamis_instance_masks_desc *desc,
                                             const tamis_array *inputs, const tamis_array *masks,
                                             Watch *watch)
{
    const Segmentation s = {desc,      with_channels_first(inputs[0], desc->layout),
                            inputs[1], inputs[2],
                            inputs[3], inputs[4]};
    const int64_t *shape = s.prototypes.layout.shape,
                  *size = desc->output_size.count ? desc->output_size.at : shape + 2;
    if (!has_shape(&masks->layout, 4,
                   (int64_t[]){shape[0], s.boxes.layout.shape[1], size[0], size[1]}))
        return REFERENCE_OTHER_SHAPE;
    Point at = {{0}};
    for (bool more = !is_empty(&masks->layout); more;
         more = next_point(&at, &masks->layout) && goes_on(watch, 4 + shape[1]))
        store_integer(TAMIS_U8, element_at(masks, &at), is_set(&s, at));
    return REFERENCE_DONE;
}
