#include "api/ops/common/sizes.h"

enum { MOST_ELEMENTS = 1 << 28 }; // past which a planner only splits its job

static void resize_axis(tamis_layout *layout, int axis, int64_t size)
{
    int64_t old = layout->shape[axis];
    layout->shape[axis] = size;
    for (int other = 0; other < layout->rank && layout->strides[axis] > 0; other++) {
        if (other != axis && layout->strides[other] >= layout->strides[axis] * old)
            layout->strides[other] =
                saturating_multiply(divide_up(layout->strides[other], old), size);
    }
}

// An axis of one element has no stride, so it gets that which a dense layout would give it.
static tamis_layout with_all_strides(tamis_layout layout)
{
    if (tms_layout_elements(&layout) == 0)
        return tms_layout_dense(&layout);
    int64_t extent = 1;
    for (int axis = layout.rank - 1; axis >= 0; axis--) {
        if (layout.shape[axis] == 1)
            layout.strides[axis] = extent;
        extent = max64(extent, layout.strides[axis] * layout.shape[axis]);
    }
    return layout;
}

tamis_status tms_problem_resize(const Problem *problem, const int64_t sizes[FREE_SIZES],
                                Problem *resized)
{
    tamis_layout inputs[MAX_INPUTS] = {0};
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (has_input(problem, i))
            inputs[i] = with_all_strides(problem->inputs[i]);
        for (int axis = 0; axis < inputs[i].rank; axis++) {
            FreeSize which = problem->operation->size_of_axis(problem, i, axis);
            if (which < FREE_SIZES && sizes[which] >= 0)
                resize_axis(&inputs[i], axis, sizes[which]);
            else if (which > FIXED_SIZE && sizes[MAIN_SIZE] >= 0)
                inputs[i].shape[axis] = which == BECOMES_ONE;
        }
    }
    return tms_problem_create(resized, problem->operation, &problem->desc, inputs, MAX_INPUTS);
}

static bool try_size(const Problem *problem, const int64_t sizes[FREE_SIZES], Problem *resized)
{
    return tms_problem_resize(problem, sizes, resized) == TAMIS_OK &&
           tms_layout_elements(&resized->inputs[0]) <= MOST_ELEMENTS &&
           tms_layout_elements(&resized->outputs[0]) <= MOST_ELEMENTS;
}

// Sizes at which the problem is not valid are passed over.
static tamis_status visit_at(const Problem *problem, const int64_t sizes[FREE_SIZES],
                             VisitProblem visit, void *context)
{
    Problem resized;
    return try_size(problem, sizes, &resized) ? visit(&resized, context) : TAMIS_OK;
}

// Such as k, or a window's side. The sizes that only just hold those can have kernels of their own.
static int64_t least_main_size(const Problem *problem)
{
    Problem resized;
    int64_t enough = 1;
    while (enough < MOST_ELEMENTS && !try_size(problem, (int64_t[]){enough, -1, -1}, &resized))
        enough *= 2;
    for (int64_t step = enough / 4; step > 0; step /= 2)
        enough -= try_size(problem, (int64_t[]){enough - step, -1, -1}, &resized) ? step : 0;
    return enough;
}

static bool has_size(const Problem *problem, FreeSize which)
{
    for (int i = 0; i < MAX_INPUTS; i++) {
        for (int axis = 0; axis < problem->inputs[i].rank; axis++) {
            if (problem->operation->size_of_axis(problem, i, axis) == which)
                return true;
        }
    }
    return false;
}

// Every size to 64, and then each half power of two with its neighbours.
static int64_t next_main_size(int64_t size)
{
    return size < 64 || size % 4 != 1 ? size + 1 : size - 2 + power_of_two_below(size) / 2;
}

tamis_status tms_visit_sizes(const Problem *problem, VisitProblem visit, void *context)
{
    static const int64_t others[] = {-1, 1, 2, 3, 4, 7, 16, 33, 64, 256, 1021, 4096, 65536};
    for (const int64_t *size = problem->operation->telling_sizes; size; size++) {
        tamis_status status = visit_at(problem, (int64_t[]){*size, -1, -1}, visit, context);
        if (status != TAMIS_OK || *size == 0)
            return status;
    }
    int64_t least = least_main_size(problem);
    const int64_t tight[] = {least, least + 1, 2 * least - 1, 4 * least - 1, 4 * least};
    for (int batch = 0; batch < (has_size(problem, BATCH_SIZE) ? COUNT_OF(others) : 1); batch++) {
        for (int other = 0; other < (has_size(problem, OTHER_SIZE) ? COUNT_OF(others) : 1);
             other++) {
            for (int i = 0; i < COUNT_OF(tight); i++)
                TRY(visit_at(problem, (int64_t[]){tight[i], others[batch], others[other]}, visit,
                             context));
            for (int64_t size = -1; size <= MOST_ELEMENTS; size = next_main_size(size))
                TRY(visit_at(problem, (int64_t[]){size, others[batch], others[other]}, visit,
                             context));
        }
    }
    return TAMIS_OK;
}
