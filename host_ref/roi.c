// Positions are in f32, one rounding for each operation. Sums are in f64.
#include "host_ref/images.h"
#include "host_ref/reference.h"

enum { MOST_SAMPLES = 256 };

// A box on one axis.
typedef struct {
    float low, step;
    int samples;  // in a bin
    int64_t size; // of x
} Side;

static Side side_of(const tamis_roi_align_desc *desc, float first, float second, int64_t bins,
                    int64_t size)
{
    float scale = desc->spatial_scale.is_set ? desc->spatial_scale.value : 1;
    float shift = desc->aligned ? 0.5f : 0;
    float low = first * scale - shift, length = (second * scale - shift) - low;
    if (!isfinite(length))
        return (Side){0};
    float step = (desc->aligned ? length : fmaxf(length, 1)) / (float)bins;
    int cells = (int)fminf(fmaxf(ceilf(step), 0), MOST_SAMPLES);
    return (Side){low, step, desc->sampling_ratio ? desc->sampling_ratio : cells, size};
}

typedef struct {
    int64_t cells[2];
    double weights[2];
} Neighbours;

// False for a sample outside x.
static bool find_neighbours(const Side *side, int64_t bin, int sample, Neighbours *found)
{
    float position = (side->low + (float)bin * side->step) +
                     ((float)sample + 0.5f) * side->step / (float)side->samples;
    if (!(position >= -1 && position <= (float)side->size))
        return false;
    double within = fmin(fmax(position, 0), (double)(side->size - 1));
    int64_t low = (int64_t)within;
    double fraction = within - (double)low;
    *found = (Neighbours){{low, low + 1 < side->size ? low + 1 : low}, {1 - fraction, fraction}};
    return true;
}

// `at` is the image, the channel and the bin.
static double mean_of_bin(const tamis_array *x, Point at, const Side *down, const Side *across)
{
    double sum = 0;
    for (int i = 0; i < down->samples; i++) {
        Neighbours rows, columns;
        if (!find_neighbours(down, at.at[2], i, &rows))
            continue;
        for (int j = 0; j < across->samples; j++) {
            if (!find_neighbours(across, at.at[3], j, &columns))
                continue;
            for (int corner = 0; corner < 4; corner++)
                sum += rows.weights[corner / 2] * columns.weights[corner % 2] *
                       (double)float_at(x, (Point){{at.at[0], at.at[1], rows.cells[corner / 2],
                                                    columns.cells[corner % 2]}});
        }
    }
    return sum / fmax(down->samples * across->samples, 1);
}

ReferenceResult tms_reference_roi_align(const tamis_roi_align_desc *desc, const tamis_array *inputs,
                                        const tamis_array *output, Watch *watch)
{
    const tamis_array x = with_channels_first(inputs[0], desc->layout),
                      y = with_channels_first(*output, desc->layout);
    const tamis_array *boxes = &inputs[1], *batch_indices = &inputs[2];
    const int64_t *sizes = x.layout.shape, *bins = desc->output_size.at;
    if (!has_shape(&y.layout, 4, (int64_t[]){boxes->layout.shape[0], sizes[1], bins[0], bins[1]}))
        return REFERENCE_OTHER_SHAPE;
    Point at = {{0}};
    for (bool more = !is_empty(&y.layout); more;) {
        int64_t box = at.at[0];
        Side sides[2]; // across, and down
        for (int axis = 0; axis < 2; axis++)
            sides[axis] =
                side_of(desc, float_at(boxes, (Point){{box, axis}}),
                        float_at(boxes, (Point){{box, axis + 2}}), bins[1 - axis], sizes[3 - axis]);
        Point bin = at;
        bin.at[0] =
            load_integer(batch_indices->layout.dtype, element_at(batch_indices, &(Point){{box}}));
        bool has_image = bin.at[0] >= 0 && bin.at[0] < sizes[0];
        store_number(y.layout.dtype, element_at(&y, &at),
                     has_image ? mean_of_bin(&x, bin, &sides[1], &sides[0]) : 0);
        more = next_point(&at, &y.layout) &&
               goes_on(watch, 8 + INT64_C(4) * sides[0].samples * sides[1].samples);
    }
    return REFERENCE_DONE;
}
