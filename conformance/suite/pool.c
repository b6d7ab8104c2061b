#include "conformance/suite/operations.h"

#include <float.h>

// Draws the windows of one axis, and returns the least size of input that they fit.
static int64_t draw_windows(Random *random, tamis_pool_desc *desc, int axis, int64_t size,
                            bool large)
{
    int64_t kernel = desc->kernel.at[axis] = random_between(random, 1, large ? size : 4);
    desc->strides.at[axis] = random_between(random, large ? 1 + kernel / 4 : 1, large ? kernel : 3);
    desc->dilations.at[axis] = random_one_in(random, 5) ? random_between(random, 2, 3) : 1;
    int64_t span = (kernel - 1) * desc->dilations.at[axis] + 1;
    if (desc->padding != TAMIS_PADDING_EXPLICIT)
        return desc->padding == TAMIS_PADDING_VALID ? span : 1;
    // Now and then more than a window, so that some hold no cell at all.
    int64_t most = random_one_in(random, 8) ? span + 1 : span / 2;
    desc->pads_begin.at[axis] = random_between(random, 0, most);
    desc->pads_end.at[axis] = random_between(random, 0, most);
    return span;
}

// The windows that networks mostly have, the same on every axis.
static void make_square(Random *random, tamis_pool_desc *desc, int axes, int64_t *sizes)
{
    static const int64_t windows[][3] = {{2, 2, 0}, {3, 2, 1}, {3, 2, 0},
                                         {3, 1, 1}, {2, 1, 0}, {5, 1, 2}};
    const int64_t *window = RANDOM_PICK(random, windows);
    for (int axis = 0; axis < axes; axis++) {
        desc->kernel.at[axis] = window[0];
        desc->strides.at[axis] = window[1];
        desc->dilations.at[axis] = 1;
        desc->pads_begin.at[axis] = desc->pads_end.at[axis] =
            desc->pads_begin.count ? window[2] : 0;
        sizes[axis] = sizes[axis] < window[0] ? window[0] : sizes[axis];
    }
}

static void draw_geometry(Random *random, tamis_pool_desc *desc, int axes, int64_t *sizes)
{
    static const int64_t longest[] = {0, 5000, 70, 16};
    bool adaptive = random_one_in(random, 4), large = random_one_in(random, 4);
    if (adaptive) {
        desc->output_size.count = axes;
    } else {
        desc->kernel.count = desc->strides.count = desc->dilations.count = axes;
        desc->padding = random_one_in(random, 2) ? (int32_t)random_between(random, 0, 3) : 0;
        desc->ceil_mode = random_one_in(random, 3);
        if (desc->padding == TAMIS_PADDING_EXPLICIT)
            desc->pads_begin.count = desc->pads_end.count = axes;
    }
    for (int axis = 0; axis < axes; axis++) {
        sizes[axis] = random_between(random, 1, random_one_in(random, 2) ? longest[axes] : 12);
        if (adaptive) {
            desc->output_size.at[axis] = large ? 1 : random_between(random, 1, 9);
        } else {
            int64_t least = draw_windows(random, desc, axis, sizes[axis], large);
            sizes[axis] = sizes[axis] < least ? least : sizes[axis];
        }
    }
    if (!adaptive && !large && axes > 1 && random_one_in(random, 2))
        make_square(random, desc, axes, sizes);
}

// Runs of the type's largest numbers, whose sums overflow, among numbers too small to be scaled.
static void add_extremes(Random *random, const tamis_array *x)
{
    tamis_dtype dtype = x->layout.dtype;
    static const double largest_of[] = {[TAMIS_F32] = FLT_MAX,
                                        [TAMIS_F16] = 65504,
                                        [TAMIS_BF16] = 0x1.fep127,
                                        [TAMIS_F64] = DBL_MAX};
    double largest = largest_of[dtype];
    double scale = random_one_in(random, 2) ? 0x1p-120 : 1, sign = 0;
    int64_t run = random_one_in(random, 2) ? 4 : 300;
    for (int64_t i = 0, count = element_count(&x->layout); i < count; i++) {
        sign = random_one_in(random, run) ? (double)random_between(random, -1, 1) : sign;
        store_number(dtype, nth_element(x, i),
                     sign != 0 ? sign * largest : scale * nth_number(x, i));
    }
}

void draw_pool(Random *random, Case *c)
{
    static const tamis_dtype integers[] = {TAMIS_I8, TAMIS_U8, TAMIS_I32};
    static const int64_t channel_counts[] = {1, 2, 3, 4, 8, 13, 41};
    tamis_pool_desc *desc = &c->desc.pool;
    tamis_layout x = {random_float_dtype(random), 0};
    Values values = (Values)random_between(random, 0, VALUES_SPECIAL);
    if (c->op == TAMIS_OP_AVG_POOL) {
        desc->count_include_pad = random_one_in(random, 2);
        x.dtype = random->types == TYPES_F64 ? TAMIS_F64 : x.dtype;
    } else {
        if (random->types == TYPES_RARE)
            x.dtype = random_dtype(random);
        else if (random_one_in(random, 4))
            x.dtype = RANDOM_PICK(random, integers);
        if (random_one_in(random, 4))
            values = VALUES_ANY_BITS;
        desc->indices = random_one_in(random, 3) ? 0 : (int32_t)random_between(random, 1, 3);
        desc->column_major = random_one_in(random, 4);
        desc->index_dtype = random_index_dtype(random);
    }
    int axes = random_one_in(random, 2) ? 2 : (int)random_between(random, 1, 3);
    bool channels_last = random_one_in(random, 2);
    desc->layout = channels_last ? TAMIS_CHANNELS_LAST : TAMIS_CHANNELS_FIRST;
    x.rank = axes + 2;
    x.shape[0] = random_between(random, 1, 2);
    x.shape[channels_last ? axes + 1 : 1] = RANDOM_PICK(random, channel_counts);
    draw_geometry(random, desc, axes, x.shape + (channels_last ? 1 : 2));
    case_set_input(c, 0, random_array(random, x, values));
    if (c->op == TAMIS_OP_AVG_POOL && random_one_in(random, 4))
        add_extremes(random, &c->inputs[0].data);
}

void draw_local_peaks(Random *random, Case *c)
{
    Case pool = {.op = TAMIS_OP_MAX_POOL};
    draw_pool(random, &pool);
    tamis_local_peaks_desc *desc = &c->desc.peaks;
    c->inputs[0] = pool.inputs[0];
    desc->layout = pool.desc.pool.layout;
    desc->kernel.count = c->inputs[0].view.rank - 2;
    for (int axis = 0; axis < desc->kernel.count; axis++)
        desc->kernel.at[axis] = 2 * random_between(random, 0, desc->kernel.count == 1 ? 30 : 2) + 1;
}

// A case's own expectation may come from a framework with another rule for the sign of a zero, or
// for the bits of a NaN. The reference is matched bit for bit.
bool loosen_maximum(const Case *c, Leeway *leeway, Failure *why)
{
    (void)why;
    leeway->numeric |= c->expected.given;
    return true;
}

// The mean magnitude of each window, which scales the error allowed in its average.
static bool find_magnitudes(const Case *c, Outcome *magnitudes, Failure *why)
{
    Case absolute = {.op = c->op, .desc = c->desc, .inputs = {c->inputs[0]}};
    Input *x = &absolute.inputs[0];
    tamis_dtype dtype = x->view.dtype == TAMIS_F64 ? TAMIS_F64 : TAMIS_F32;
    x->view.dtype = x->data.layout.dtype = dtype;
    if (!array_create(&x->data, &x->data.layout, why))
        return false;
    for (int64_t i = 0, count = element_count(&x->data.layout); i < count; i++)
        store_number(dtype, nth_element(&x->data, i), fabs(nth_number(&c->inputs[0].data, i)));
    run_reference(&absolute, magnitudes);
    case_free(&absolute);
    *why = magnitudes->failure;
    return why->status == TAMIS_OK;
}

// The bound on an average of n cells, per unit of mean magnitude. n is that of the largest window.
static double error_per_magnitude(const Case *c)
{
    const tamis_pool_desc *desc = &c->desc.pool;
    const tamis_layout *x = &c->inputs[0].view;
    const int64_t *sizes = x->shape + (desc->layout == TAMIS_CHANNELS_LAST ? 1 : 2);
    double cells = 1;
    for (int axis = 0; axis < x->rank - 2; axis++) {
        double size = (double)sizes[axis];
        cells *=
            fmin(size, desc->kernel.count ? (double)desc->kernel.at[axis]
                                          : ceil(size / (double)desc->output_size.at[axis]) + 1);
    }
    return (fmin(cells, 1024) + 4) * (x->dtype == TAMIS_F64 ? DBL_EPSILON : (double)FLT_EPSILON);
}

bool loosen_average(const Case *c, Leeway *leeway, Failure *why)
{
    if (c->expected.given || c->expected.has_tolerance)
        return true;
    leeway->numeric = true;
    leeway->per_magnitude = error_per_magnitude(c);
    return find_magnitudes(c, &leeway->magnitudes, why);
}
