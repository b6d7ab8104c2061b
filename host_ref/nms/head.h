// Reads a detector's head, in the precision of maths.h.
#ifndef TMS_HOST_REF_NMS_HEAD_H
#define TMS_HOST_REF_NMS_HEAD_H

#include "host_ref/elements.h"
#include "host_ref/nms/boxes.h"

typedef struct {
    tamis_array array;
    tamis_quantization quantization;
} Numbers;

// Boxes are [B, H, W, classes or packs, numbers]. Scores are [B, H, W, classes] or in packs.
typedef struct {
    Numbers boxes, scores;
} Level;

// Each array has a batch axis.
typedef struct {
    Level levels[TAMIS_MAX_LEVELS];
    Numbers objectness, anchors, angles, coefficients, keypoints;
    int64_t images, boxes, classes;
} Head;

static inline bool is_given(const tamis_array *array)
{
    return array->layout.dtype != TAMIS_NONE;
}

static double number_at(const Numbers *numbers, Point point)
{
    tamis_dtype dtype = numbers->array.layout.dtype;
    double number = load_number(dtype, element_at(&numbers->array, &point));
    if (is_float(dtype))
        return number;
    return (double)(((float)number - (float)numbers->quantization.zero_point) *
                    numbers->quantization.scale);
}

// Adds an axis that broadcasts, if the array has less than this rank.
static tamis_array with_axis(tamis_array array, int axis, int rank)
{
    tamis_layout *layout = &array.layout;
    if (layout->rank >= rank || !is_given(&array))
        return array;
    for (int i = layout->rank++; i > axis; i--) {
        layout->shape[i] = layout->shape[i - 1];
        layout->strides[i] = layout->strides[i - 1];
    }
    layout->shape[axis] = 1;
    layout->strides[axis] = 0;
    return array;
}

static int64_t cells_in(const Level *level)
{
    return level->scores.array.layout.shape[1] * level->scores.array.layout.shape[2];
}

// `inputs` are those of multiclass NMS.
static Head head_of(const tamis_multiclass_nms_desc *desc, const tamis_array *inputs)
{
    Head head = {
        .objectness = {inputs[TAMIS_HEAD_OBJECTNESS], desc->objectness_quantization},
        .anchors = {with_axis(inputs[TAMIS_HEAD_ANCHORS], 0, 3)},
        .angles = {inputs[TAMIS_HEAD_ANGLES], desc->angles_quantization},
        .coefficients = {inputs[TAMIS_HEAD_COEFFICIENTS], desc->coefficients_quantization},
        .keypoints = {inputs[TAMIS_HEAD_KEYPOINTS], desc->keypoints_quantization},
        .images = inputs[TAMIS_HEAD_SCORES].layout.shape[0],
    };
    for (int n = 0; n == 0 || n < desc->strides.count; n++) {
        tamis_array boxes = inputs[TAMIS_HEAD_LEVEL(n)], scores = inputs[TAMIS_HEAD_LEVEL(n) + 1];
        if (desc->strides.count == 0) {
            boxes = with_axis(boxes, 1, TAMIS_MAX_RANK);
            scores = with_axis(scores, 1, TAMIS_MAX_RANK);
        }
        head.levels[n] =
            (Level){{with_axis(boxes, 3, 5),
                     n ? desc->level_quantizations[n - 1][0] : desc->boxes_quantization},
                    {scores, n ? desc->level_quantizations[n - 1][1] : desc->scores_quantization}};
        head.boxes += cells_in(&head.levels[n]);
    }
    head.classes = desc->classes ? desc->classes : head.levels[0].scores.array.layout.shape[3];
    return head;
}

// A box in its level.
typedef struct {
    int level;
    int64_t image, index, row, column;
} Cell;

static Cell find_cell(const Head *head, int64_t image, int64_t index)
{
    int level = 0;
    int64_t number = index;
    for (; number >= cells_in(&head->levels[level]); level++)
        number -= cells_in(&head->levels[level]);
    int64_t width = head->levels[level].scores.array.layout.shape[2];
    return (Cell){level, image, index, number / width, number % width};
}

static double score_at(const Head *head, Cell cell, int64_t number)
{
    const Numbers *scores = &head->levels[cell.level].scores;
    bool is_packed = scores->array.layout.rank == 5;
    return number_at(scores, (Point){{cell.image, cell.row, cell.column,
                                      is_packed ? number / 4 : number, number % 4}});
}

static real box_number_at(const tamis_multiclass_nms_desc *desc, const Head *head, Cell cell,
                          int64_t class_number, int64_t number)
{
    const Numbers *boxes = &head->levels[cell.level].boxes;
    bool is_packed = desc->bins && boxes->array.layout.shape[4] == 4;
    return (real)number_at(
        boxes, (Point){{cell.image, cell.row, cell.column, is_packed ? number / 4 : class_number,
                        is_packed ? number % 4 : number}});
}

static real greater_or_nan(real a, real b)
{
    return isnan(a) || a >= b ? a : b;
}

// Its total is 0 if the greatest logit is not finite.
typedef struct {
    real top, total;
} Softmax;

static Softmax softmax_of_classes(const Head *head, Cell cell)
{
    real top = -(real)INFINITY;
    for (int64_t number = 0; number < head->classes; number++)
        top = greater_or_nan(top, (real)score_at(head, cell, number));
    Sum sum = {0};
    for (int64_t number = 0; number < head->classes && isfinite(top); number++)
        add_weight(&sum, softmax_weight((real)score_at(head, cell, number), top), 1);
    return (Softmax){top, sum.total};
}

static real distance_from_bins(const tamis_multiclass_nms_desc *desc, const Head *head, Cell cell,
                               int64_t class_number, int64_t side)
{
    real top = -(real)INFINITY;
    for (int bin = 0; bin < desc->bins; bin++)
        top = greater_or_nan(
            top, box_number_at(desc, head, cell, class_number, side * desc->bins + bin));
    if (!isfinite(top))
        return (real)NAN;
    Sum total = {0}, moment = {0};
    for (int bin = 0; bin < desc->bins; bin++) {
        real weight = softmax_weight(
            box_number_at(desc, head, cell, class_number, side * desc->bins + bin), top);
        add_weight(&total, weight, 1);
        add_weight(&moment, weight, (real)bin);
    }
    return quotient(moment.total, total.total);
}

static Anchor anchor_from(int32_t format, const real *given)
{
    Anchor anchor = {.is_finite = all_finite(given)};
    for (int axis = 0; axis < 2; axis++) {
        real first = flushed(given[axis]), second = flushed(given[axis + 2]);
        real size = anchor.size[axis] = format == TAMIS_BOX_CORNERS ? minus(second, first) : second;
        bool is_centred = format == TAMIS_BOX_CENTER || format == TAMIS_BOX_ROTATED;
        anchor.centre[axis] = is_centred ? first : plus(first, times(size, HALF));
    }
    return anchor;
}

static Box read_box(const tamis_multiclass_nms_desc *desc, const Head *head, Cell cell,
                    int64_t class_number)
{
    real given[5] = {0}, numbers[4] = {0};
    for (int i = 0; i < 4; i++) {
        given[i] = desc->bins ? distance_from_bins(desc, head, cell, class_number, i)
                              : box_number_at(desc, head, cell, class_number, i);
        if (is_given(&head->anchors.array))
            numbers[i] = (real)number_at(&head->anchors, (Point){{cell.image, cell.index, i}});
    }
    if (is_given(&head->angles.array))
        given[4] = (real)number_at(&head->angles, (Point){{cell.image, cell.index}});
    else if (desc->box_format == TAMIS_BOX_ROTATED)
        given[4] = box_number_at(desc, head, cell, class_number, 4);
    if (desc->strides.count == 0) {
        const Anchor anchor = anchor_from(desc->box_format, numbers);
        return decode_box(desc, given, is_given(&head->anchors.array) ? &anchor : NULL);
    }
    real size = (real)desc->strides.at[cell.level];
    const Anchor own = {
        {((real)cell.column + HALF) * size, ((real)cell.row + HALF) * size}, {size, size}, true};
    return decode_box(desc, given, &own);
}

#endif
