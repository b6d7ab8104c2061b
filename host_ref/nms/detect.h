// Either kind of NMS as multiclass NMS, in the precision of maths.h.
#ifndef TMS_HOST_REF_NMS_DETECT_H
#define TMS_HOST_REF_NMS_DETECT_H

#include "host_ref/nms/detection.h"
#include "host_ref/nms/head.h"

#include <stdlib.h>

// Each array has a batch axis, but for the class thresholds.
typedef struct {
    tamis_multiclass_nms_desc desc; // with the current image's thresholds
    Head head;
    tamis_array groups, valid_count;
    Numbers thresholds, class_thresholds, letterbox;
    tamis_detections out;
    tamis_array kept_coefficients, kept_keypoints;
    bool has_wide_scores; // which meet their threshold in f64
    int64_t image;
    float lowest_logit; // that passes, in f32
    Watch *watch;
} Detection;

typedef struct {
    Box box;
    double rank; // what candidates are ordered by: the score, or else its logit
    double score;
    int64_t index, class_number, group;
} Candidate;

static bool passes(const Detection *d, double score)
{
    const tamis_multiclass_nms_desc *desc = &d->desc;
    if (!desc->score_threshold.is_set)
        return !isnan(score);
    double threshold =
        d->has_wide_scores ? desc->score_threshold_f64 : (double)desc->score_threshold.value;
    return desc->score_inclusive ? score >= threshold : score > threshold;
}

#ifdef IN_F64
static bool logit_passes(const Detection *d, double logit)
{
    return passes(d, sigmoid(logit));
}
#else
static bool logit_passes(const Detection *d, double logit)
{
    return logit >= (double)d->lowest_logit;
}
#endif

// The values of f32 in rising order, where number 0 is zero.
static float nth_float(int64_t number)
{
    uint32_t bits = (uint32_t)llabs(number);
    float value;
    memcpy(&value, &bits, sizeof value);
    return number < 0 ? -value : value;
}

// A NaN if no logit passes.
static float find_lowest_logit(const Detection *d)
{
    int64_t low = -0x7f800000, high = 0x7f800001;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (passes(d, (double)sigmoid((real)nth_float(middle))))
            high = middle;
        else
            low = middle + 1;
    }
    return nth_float(low);
}

static void read_thresholds(Detection *d)
{
    tamis_multiclass_nms_desc *desc = &d->desc;
    if (is_given(&d->thresholds.array)) {
        double iou = number_at(&d->thresholds, (Point){{d->image, 0}});
        desc->iou_threshold_f64 = iou < 0 ? 0 : iou < 1 ? iou : 1;
        desc->iou_threshold = (float)desc->iou_threshold_f64;
        desc->score_threshold_f64 = number_at(&d->thresholds, (Point){{d->image, 1}});
        desc->score_threshold = (tamis_optional_float)TAMIS_SET((float)desc->score_threshold_f64);
    }
    if (desc->logits)
        d->lowest_logit = find_lowest_logit(d);
}

// Sets the rank and the score. False if the pair does not pass.
static bool judge_pair(const Detection *d, double score, Candidate *pair)
{
    const tamis_multiclass_nms_desc *desc = &d->desc;
    if (desc->background_class.is_set && pair->class_number == desc->background_class.value)
        return false;
    if (desc->logits && !logit_passes(d, score))
        return false;
    pair->rank = score;
    pair->score = desc->logits ? (double)sigmoid((real)score) : score;
    if (!is_given(&d->head.objectness.array))
        return desc->logits || passes(d, score);
    real objectness = (real)number_at(&d->head.objectness, (Point){{d->image, pair->index}});
    if (desc->logits && !logit_passes(d, (double)objectness))
        return false;
    objectness = desc->logits ? sigmoid(objectness) : objectness;
    pair->rank = pair->score = (double)times(flushed((real)pair->score), flushed(objectness));
    return passes(d, pair->score);
}

static bool passes_its_class(const Detection *d, const Candidate *pair)
{
    return !is_given(&d->class_thresholds.array) ||
           (real)pair->score > (real)number_at(&d->class_thresholds, (Point){{pair->class_number}});
}

// Returns how many it has.
static int64_t list_candidates_of_box(const Detection *d, int64_t index, Candidate *list)
{
    const Cell cell = find_cell(&d->head, d->image, index);
    const Softmax softmax =
        d->desc.softmax ? softmax_of_classes(&d->head, cell) : (Softmax){.total = 1};
    int64_t count = 0, left = 0;
    for (int64_t number = 0; number < d->head.classes && softmax.total != 0; number++) {
        Candidate pair = {.index = index, .class_number = number};
        double score = score_at(&d->head, cell, number);
        if (d->desc.softmax)
            score = (double)quotient(softmax_weight((real)score, softmax.top), softmax.total);
        if (!judge_pair(d, score, &pair))
            continue;
        if (d->desc.candidates == TAMIS_CANDIDATES_ALL || count == 0)
            list[count++] = pair;
        else if (pair.rank > list[0].rank)
            list[0] = pair;
    }
    for (int64_t i = 0; i < count; i++) {
        if (passes_its_class(d, &list[i]))
            list[left++] = list[i];
    }
    return left;
}

static int64_t list_candidates(const Detection *d, Candidate *list)
{
    int64_t count = 0, valid = INT64_MAX;
    if (is_given(&d->valid_count))
        valid = load_integer(TAMIS_I32, element_at(&d->valid_count, &(Point){{d->image}}));
    for (int64_t index = 0;
         index < d->head.boxes && index < valid && goes_on(d->watch, d->head.classes); index++)
        count += list_candidates_of_box(d, index, list + count);
    return count;
}

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->class_number > b->class_number) - (a->class_number < b->class_number);
}

// Returns how many are left, at the front of the list.
static int64_t decode_candidates(const Detection *d, Candidate *list, int64_t count)
{
    int64_t left = 0;
    for (int64_t i = 0; i < count && goes_on(d->watch, 4 + 16 * (int64_t)d->desc.bins); i++) {
        Candidate candidate = list[i];
        candidate.box = read_box(&d->desc, &d->head, find_cell(&d->head, d->image, candidate.index),
                                 candidate.class_number);
        if (is_given(&d->groups))
            candidate.group =
                load_integer(d->groups.layout.dtype,
                             element_at(&d->groups, &(Point){{d->image, candidate.index}}));
        if (!is_too_small(&d->desc, &candidate.box))
            list[left++] = candidate;
    }
    return left;
}

// Applies a kept box to a later candidate. False if that drops the candidate.
static bool survives(const Detection *d, const Candidate *kept, Candidate *later)
{
    const tamis_multiclass_nms_desc *desc = &d->desc;
    real iou, limit = SETTING(desc, iou_threshold);
    if (kept->group != later->group ||
        (kept->class_number != later->class_number && !desc->class_agnostic) ||
        !find_iou(desc, &kept->box, &later->box, &iou) ||
        !(desc->iou_inclusive ? iou >= limit : iou > limit))
        return true;
    if (desc->soft == TAMIS_SOFT_NONE)
        return false;
    real weight = desc->soft == TAMIS_SOFT_LINEAR
                      ? 1 - iou
                      : exponential(-quotient(times(iou, iou), SETTING(desc, sigma)));
    // A score loses the same share of its magnitude, whatever its sign.
    real lowered = times(flushed((real)later->score), later->score < 0 ? 2 - weight : weight);
    if (isfinite(later->score))
        later->score = fmin((double)lowered, later->score) + 0.0; // which turns -0 into +0
    return passes(d, later->score);
}

// Moves the best of the candidates from `first` on to that place. The others keep their order.
static void bring_best_forward(Candidate *list, int64_t first, int64_t count)
{
    int64_t best = first;
    for (int64_t i = first; i < count; i++)
        best = list[i].score > list[best].score ? i : best;
    const Candidate chosen = list[best];
    memmove(&list[first + 1], &list[first], (size_t)(best - first) * sizeof *list);
    list[first] = chosen;
}

// Fast suppression. Those that are left suppress none of each other.
static int64_t drop_all_suppressed(const Detection *d, Candidate *list, int64_t count)
{
    int64_t first_left = count;
    for (int64_t later = count - 1; later >= 0 && goes_on(d->watch, later); later--) {
        int64_t earlier = 0;
        while (earlier < later && survives(d, &list[earlier], &list[later]))
            earlier++;
        if (earlier == later)
            list[--first_left] = list[later];
    }
    memmove(list, list + first_left, (size_t)(count - first_left) * sizeof *list);
    return count - first_left;
}

// Leaves the kept candidates at the front of the list, and returns how many there are.
static int64_t keep_greedily(const Detection *d, Candidate *list, int64_t count)
{
    const tamis_multiclass_nms_desc *desc = &d->desc;
    int64_t per_class = desc->max_per_class.is_set ? desc->max_per_class.value : INT64_MAX,
            kept = 0;
    for (;
         kept < count && kept < desc->max_output.value && per_class > 0 && goes_on(d->watch, count);
         kept++) {
        if (desc->soft != TAMIS_SOFT_NONE)
            bring_best_forward(list, kept, count);
        int64_t of_class = 0, left = kept + 1;
        for (int64_t i = 0; i <= kept && desc->max_per_class.is_set; i++)
            of_class += list[i].class_number == list[kept].class_number;
        for (int64_t i = kept + 1; i < count; i++) {
            bool is_full = of_class == per_class && list[i].class_number == list[kept].class_number;
            if (!is_full && survives(d, &list[kept], &list[i]))
                list[left++] = list[i];
        }
        count = left;
    }
    return kept;
}

static void store(const tamis_array *output, Point point, double value)
{
    if (is_given(output))
        store_number(output->layout.dtype, element_at(output, &point), value);
}

static real letterbox_at(const Detection *d, int64_t number)
{
    return flushed((real)number_at(&d->letterbox, (Point){{d->image, number}}));
}

// An x or a y in the photograph.
static real mapped(const Detection *d, real value, int64_t axis, bool is_clamped)
{
    if (!is_given(&d->letterbox.array))
        return value;
    real moved = plus(times(flushed(value), letterbox_at(d, axis)), letterbox_at(d, 2 + axis));
    return clipped(moved, is_clamped ? letterbox_at(d, 4 + axis) : -1);
}

static real shown_number(const Detection *d, const Box *box, int64_t number)
{
    real value = box->numbers[number];
    if (!box->is_rotated || number < 2)
        return mapped(d, value, number % 2, !box->is_rotated);
    return number < 4 && is_given(&d->letterbox.array) ? times(flushed(value), letterbox_at(d, 0))
                                                       : value;
}

// `at` is the image and the place in the outputs. `shown` is NULL for padding.
static void store_numbers(const Detection *d, Point at, const Candidate *shown)
{
    for (at.at[2] = 0; at.at[2] < d->out.boxes.layout.shape[2]; at.at[2]++)
        store(&d->out.boxes, at,
              shown ? (double)with_one_nan(shown_number(d, &shown->box, at.at[2])) : 0);
    for (at.at[2] = 0; at.at[2] < d->kept_coefficients.layout.shape[2]; at.at[2]++) {
        real value = shown ? (real)number_at(&d->head.coefficients,
                                             (Point){{d->image, shown->index, at.at[2]}})
                           : 0;
        store(&d->kept_coefficients, at, (double)with_one_nan(value));
    }
    for (at.at[2] = 0; at.at[2] < d->kept_keypoints.layout.shape[2]; at.at[2]++) {
        for (at.at[3] = 0; at.at[3] < d->kept_keypoints.layout.shape[3]; at.at[3]++) {
            real value =
                shown ? (real)number_at(&d->head.keypoints,
                                        (Point){{d->image, shown->index, at.at[2], at.at[3]}})
                      : 0;
            store(&d->kept_keypoints, at,
                  (double)with_one_nan(shown && at.at[3] < 2 ? mapped(d, value, at.at[3], true)
                                                             : value));
        }
    }
}

static void detect(Detection *d, Candidate *list)
{
    const tamis_multiclass_nms_desc *desc = &d->desc;
    read_thresholds(d);
    int64_t count = list_candidates(d, list);
    tms_reference_sort(list, (size_t)count, sizeof *list, best_first, d->watch);
    bool is_truncated = desc->max_candidates.is_set && count > desc->max_candidates.value;
    count = decode_candidates(d, list, is_truncated ? desc->max_candidates.value : count);
    if (desc->suppression == TAMIS_SUPPRESSION_FAST)
        count = drop_all_suppressed(d, list, count);
    int64_t kept = keep_greedily(d, list, count);

    store(&d->out.count, (Point){{d->image}}, (double)kept);
    store(&d->out.truncated, (Point){{d->image}}, is_truncated);
    for (Point at = {{d->image}}; at.at[1] < desc->max_output.value && goes_on(d->watch, 4);
         at.at[1]++) {
        const Candidate *shown = at.at[1] < kept ? &list[at.at[1]] : NULL;
        store(&d->out.indices, at, shown ? (double)shown->index : -1);
        store(&d->out.classes, at, shown ? (double)shown->class_number : -1);
        store(&d->out.scores, at, shown ? shown->score : 0);
        store_numbers(d, at, shown);
    }
}

static ReferenceResult detect_in_each_image(Detection *d)
{
    const int64_t shape[] = {d->head.images, d->head.boxes, d->head.classes};
    const int64_t kept_shape[] = {shape[0], d->desc.max_output.value};
    if (!has_shape(&d->out.indices.layout, 2, kept_shape) ||
        !has_shape(&d->out.count.layout, 1, kept_shape))
        return REFERENCE_OTHER_SHAPE;
    int64_t room =
        shape[0] == 0 ? 0 : shape[1] * (d->desc.candidates == TAMIS_CANDIDATES_ALL ? shape[2] : 1);
    Candidate *list = calloc((size_t)room + 1, sizeof *list);
    if (!list)
        return REFERENCE_NO_MEMORY;
    for (d->image = 0; d->image < shape[0] && goes_on(d->watch, 1000); d->image++)
        detect(d, list);
    free(list);
    return REFERENCE_DONE;
}

static Detection of_many_classes(const tamis_multiclass_nms_desc *desc, const tamis_array *inputs,
                                 const tamis_array *outputs)
{
    Detection d = {
        .desc = *desc,
        .head = head_of(desc, inputs),
        .groups = with_axis(inputs[TAMIS_HEAD_GROUPS], 0, 2),
        .valid_count = inputs[TAMIS_HEAD_VALID_COUNT],
        .thresholds = {with_axis(inputs[TAMIS_HEAD_THRESHOLDS], 0, 2)},
        .class_thresholds = {inputs[TAMIS_HEAD_CLASS_THRESHOLDS]},
        .letterbox = {inputs[TAMIS_HEAD_IMAGE]},
        .out = {.indices = outputs[0],
                .count = outputs[1],
                .scores = outputs[2],
                .classes = outputs[3],
                .boxes = outputs[4],
                .truncated = outputs[5]},
        .kept_coefficients = outputs[6],
        .kept_keypoints = outputs[7],
    };
    return d;
}

// It is given a batch axis and one class.
static Detection of_one_class(const tamis_nms_desc *desc, const tamis_array *inputs,
                              const tamis_array *outputs)
{
    Detection d = {
        .desc = {.iou_threshold = desc->iou_threshold,
                 .iou_threshold_f64 = desc->iou_threshold_f64,
                 .score_threshold = desc->score_threshold,
                 .score_threshold_f64 = desc->score_threshold_f64,
                 .max_output = desc->max_output,
                 .iou_inclusive = desc->iou_inclusive,
                 .score_inclusive = desc->score_inclusive,
                 .box_format = desc->box_format,
                 .soft = desc->soft,
                 .sigma = desc->sigma,
                 .sigma_f64 = desc->sigma_f64},
        .groups = with_axis(inputs[2], 0, 2),
        .valid_count = with_axis(inputs[3], 0, 1),
        .thresholds = {with_axis(inputs[4], 0, 2)},
        .out = {.indices = with_axis(outputs[0], 0, 2),
                .count = with_axis(outputs[1], 0, 1),
                .scores = with_axis(outputs[2], 0, 2)},
    };
    const tamis_array head[TAMIS_HEAD_INPUTS] = {with_axis(inputs[0], 0, 3),
                                                 with_axis(with_axis(inputs[1], 0, 2), 2, 3)};
    d.head = head_of(&d.desc, head);
    if (!desc->max_output.is_set)
        d.desc.max_output.value = d.head.boxes;
    return d;
}

static ReferenceResult suppress(tamis_op op, const void *desc, const tamis_array *inputs,
                                const tamis_array *outputs, Watch *watch)
{
    Detection d = op == TAMIS_OP_NMS ? of_one_class(desc, inputs, outputs)
                                     : of_many_classes(desc, inputs, outputs);
    d.has_wide_scores = sizeof(real) == sizeof(double) || inputs[1].layout.dtype == TAMIS_F64;
    d.watch = watch;
    return detect_in_each_image(&d);
}

#endif
