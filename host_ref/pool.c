#include "host_ref/elements.h"
#include "host_ref/reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const tamis_pool_desc *desc;
    const tamis_array *x;
    int spatial_axes, first_spatial, channel_axis;
    int64_t pad_before[3], pad_after[3], outputs[3];
} Pooling;

// The taps of a window on one axis, in the input's coordinates.
typedef struct {
    int64_t first, step, count;
} Taps;

static int64_t entry(const tamis_list *list, int axis, int64_t otherwise)
{
    return list->count > 0 ? list->at[axis] : otherwise;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static int64_t ceil_divide(int64_t a, int64_t b)
{
    return -floor_divide(-a, b);
}

static int64_t input_size(const Pooling *pooling, int axis)
{
    return pooling->x->layout.shape[pooling->first_spatial + axis];
}

static void measure_axis(Pooling *pooling, int axis)
{
    const tamis_pool_desc *desc = pooling->desc;
    if (desc->output_size.count > 0) {
        pooling->outputs[axis] = desc->output_size.at[axis];
        return;
    }
    int64_t size = input_size(pooling, axis), stride = entry(&desc->strides, axis, 1);
    int64_t span = (desc->kernel.at[axis] - 1) * entry(&desc->dilations, axis, 1) + 1;
    int64_t before = entry(&desc->pads_begin, axis, 0), after = entry(&desc->pads_end, axis, 0);
    int64_t outputs;
    if (desc->padding == TAMIS_PADDING_SAME_UPPER || desc->padding == TAMIS_PADDING_SAME_LOWER) {
        outputs = ceil_divide(size, stride);
        int64_t total = (outputs - 1) * stride + span - size;
        total = total > 0 ? total : 0;
        before = desc->padding == TAMIS_PADDING_SAME_UPPER ? total / 2 : total - total / 2;
        after = total - before;
    } else if (desc->ceil_mode) {
        outputs = ceil_divide(size + before + after - span, stride) + 1;
        outputs -= (outputs - 1) * stride >= size + before;
    } else {
        outputs = floor_divide(size + before + after - span, stride) + 1;
    }
    pooling->pad_before[axis] = before;
    pooling->pad_after[axis] = after;
    pooling->outputs[axis] = outputs;
}

static Taps window_taps(const Pooling *pooling, int axis, int64_t output)
{
    const tamis_pool_desc *desc = pooling->desc;
    if (desc->output_size.count > 0) {
        int64_t size = input_size(pooling, axis), outputs = pooling->outputs[axis];
        int64_t first = output * size / outputs;
        return (Taps){first, 1, ceil_divide((output + 1) * size, outputs) - first};
    }
    return (Taps){output * entry(&desc->strides, axis, 1) - pooling->pad_before[axis],
                  entry(&desc->dilations, axis, 1), desc->kernel.at[axis]};
}

// The taps from `low` up to but excluding `high`.
static Taps taps_within(Taps taps, int64_t low, int64_t high)
{
    int64_t skipped = taps.first < low ? ceil_divide(low - taps.first, taps.step) : 0;
    int64_t end = ceil_divide(high - taps.first, taps.step);
    end = end < taps.count ? end : taps.count;
    return (Taps){taps.first + skipped * taps.step, taps.step, end > skipped ? end - skipped : 0};
}

static int64_t flat_index(const Pooling *pooling, const Point *cell)
{
    const tamis_pool_desc *desc = pooling->desc;
    int64_t index = 0, plane = 1;
    for (int i = 0; i < pooling->spatial_axes; i++) {
        int axis = desc->column_major ? pooling->spatial_axes - 1 - i : i;
        index = index * input_size(pooling, axis) + cell->at[pooling->first_spatial + axis];
        plane *= input_size(pooling, axis);
    }
    if (desc->indices == TAMIS_INDICES_PLANE)
        return index;
    int64_t channels = pooling->x->layout.shape[pooling->channel_axis];
    int64_t channel = cell->at[pooling->channel_axis];
    index =
        desc->layout == TAMIS_CHANNELS_LAST ? index * channels + channel : channel * plane + index;
    return desc->indices == TAMIS_INDICES_IMAGE ? index : cell->at[0] * channels * plane + index;
}

// Either zero is +0, and every NaN is the one with all bits set but the sign. `best` is NULL for a
// window with no cell.
static void store_maximum(tamis_dtype dtype, void *element, const void *best)
{
    size_t size = tamis_dtype_size(dtype);
    double value = best ? load_number(dtype, best) : lowest_value(dtype);
    if (isnan(value))
        store_integer(dtype, element, INT64_MAX >> (64 - 8 * size));
    else if (!best || value == 0)
        store_number(dtype, element, value == 0 ? 0 : value);
    else
        memcpy(element, best, size);
}

// A sum, and what rounding has taken from it.
typedef struct {
    double rounded, lost;
} Sum;

static void add_to(Sum *sum, double value)
{
    double next = sum->rounded + value;
    sum->lost += fabs(value) < fabs(sum->rounded) ? (sum->rounded - next) + value
                                                  : (value - next) + sum->rounded;
    sum->rounded = next;
}

// Narrower cells need neither what was lost nor `shrunk`, which is of each cell times 2^-64.
static double average_of(tamis_dtype dtype, Sum sum, Sum shrunk, double cells)
{
    if (dtype != TAMIS_F64)
        return sum.rounded / cells;
    if (isfinite(sum.rounded + sum.lost))
        return (sum.rounded + sum.lost) / cells;
    if (!isfinite(shrunk.rounded))
        return shrunk.rounded;
    return fmin(fmax((shrunk.rounded + shrunk.lost) / cells * 0x1p64, -DBL_MAX), DBL_MAX);
}

static void pool_window(const Pooling *pooling, bool average, const Point *output,
                        const tamis_array *outputs, Watch *watch)
{
    tamis_dtype dtype = pooling->x->layout.dtype;
    Taps taps[3];
    tamis_layout window = {.rank = pooling->spatial_axes};
    double divisor = 1;
    for (int axis = 0; axis < window.rank; axis++) {
        Taps all = window_taps(pooling, axis, output->at[pooling->first_spatial + axis]);
        int64_t size = input_size(pooling, axis);
        taps[axis] = taps_within(all, 0, size);
        window.shape[axis] = taps[axis].count;
        Taps padded = taps_within(all, -pooling->pad_before[axis], size + pooling->pad_after[axis]);
        divisor *= (double)(pooling->desc->count_include_pad ? padded : taps[axis]).count;
    }

    Sum sum = {0}, shrunk = {0};
    const void *best = NULL;
    Point tap = {{0}}, cell = *output, winner = {{-1}};
    for (bool more = !is_empty(&window); more && goes_on(watch, 1);
         more = next_point(&tap, &window)) {
        for (int axis = 0; axis < window.rank; axis++)
            cell.at[pooling->first_spatial + axis] =
                taps[axis].first + tap.at[axis] * taps[axis].step;
        const void *element = element_at(pooling->x, &cell);
        if (average) {
            double value = load_number(dtype, element);
            add_to(&sum, value);
            add_to(&shrunk, value * 0x1p-64);
        } else if (!best || compare_elements(dtype, element, best) > 0) {
            best = element;
            winner = cell;
        }
    }
    if (average)
        store_number(dtype, element_at(&outputs[0], output),
                     divisor > 0 ? average_of(dtype, sum, shrunk, divisor) : 0);
    else
        store_maximum(dtype, element_at(&outputs[0], output), best);
    if (pooling->desc->indices != TAMIS_INDICES_NONE)
        store_integer(outputs[1].layout.dtype, element_at(&outputs[1], output),
                      winner.at[0] < 0 ? -1 : flat_index(pooling, &winner));
}

ReferenceResult tms_reference_pool(const tamis_pool_desc *desc, int average, const tamis_array *x,
                                   const tamis_array *outputs, Watch *watch)
{
    int rank = x->layout.rank;
    bool channels_last = desc->layout == TAMIS_CHANNELS_LAST;
    Pooling pooling = {desc, x, rank - 2, channels_last ? 1 : 2, channels_last ? rank - 1 : 1};
    int64_t shape[TAMIS_MAX_RANK];
    memcpy(shape, x->layout.shape, sizeof shape);
    for (int axis = 0; axis < pooling.spatial_axes; axis++) {
        measure_axis(&pooling, axis);
        shape[pooling.first_spatial + axis] = pooling.outputs[axis];
    }
    const tamis_layout *y = &outputs[0].layout;
    if (!has_shape(y, rank, shape))
        return REFERENCE_OTHER_SHAPE;
    Point output = {{0}};
    for (bool more = !is_empty(y); more && goes_on(watch, 1); more = next_point(&output, y))
        pool_window(&pooling, average, &output, outputs, watch);
    return REFERENCE_DONE;
}

ReferenceResult tms_reference_local_peaks(const tamis_local_peaks_desc *desc, const tamis_array *x,
                                          const tamis_array *y, Watch *watch)
{
    tamis_pool_desc centred = {
        .layout = desc->layout, .kernel = desc->kernel, .pads_begin = desc->kernel};
    for (int axis = 0; axis < desc->kernel.count; axis++)
        centred.pads_begin.at[axis] /= 2;
    centred.pads_end = centred.pads_begin;
    ReferenceResult result = tms_reference_pool(&centred, false, x, y, watch);

    tamis_dtype dtype = x->layout.dtype;
    Point point = {{0}};
    for (bool more = result == REFERENCE_DONE && !is_empty(&y->layout); more && goes_on(watch, 1);
         more = next_point(&point, &y->layout)) {
        void *centre = element_at(x, &point), *maximum = element_at(y, &point);
        if (compare_elements(dtype, centre, maximum) == 0)
            memcpy(maximum, centre, tamis_dtype_size(dtype));
        else
            store_number(dtype, maximum, lowest_value(dtype));
    }
    return result;
}
