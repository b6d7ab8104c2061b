// A file does not say what kind of head it holds, but its numbers do: scores lie in 0..1 and are
// mostly small, and sizes are positive. Scores out of range are proof of a wrong reading. The rest
// is only evidence, which --classes overrules.
#include "cases/heads/head.h"

enum { WIDTH = 2, HEIGHT = 3, MOST_CLASSES = 1 << 16, NO_NUMBER = -1 };
// So many boxes are a network's anchors, most of which see no object.
enum { MANY_BOXES = 1000 };
// Most detectors have these, so one fewer points to a missing objectness.
enum { COCO_CLASSES = 80 };

static const double confident = 0.25, highest_logit = 100, pi = 3.1416;

// One way to read a head.
typedef struct {
    const Head *head;
    HeadShape shape;
    int64_t boxes; // of all images
} Reading;

static Reading reading_of(const Head *head)
{
    const HeadShape shape = shape_of_head(head);
    return (Reading){.head = head, .shape = shape, .boxes = shape.images * shape.boxes};
}

static tamis_quantization quantization_of(const Reading *reading, int64_t number)
{
    const tamis_multiclass_nms_desc *desc = reading->head->desc;
    if (number < BOX_NUMBERS)
        return desc->boxes_quantization;
    return number < reading->shape.first_class ? desc->objectness_quantization
                                               : desc->scores_quantization;
}

// Integers with no scale count as 0, and are left for the library to refuse.
static double number_of(const Reading *reading, int64_t box, int64_t number)
{
    const tamis_array *array = &reading->head->array;
    double value = nth_number(array, place_in_head(&reading->shape, box, number));
    if (is_float(array->layout.dtype))
        return value;
    const tamis_quantization quantization = quantization_of(reading, number);
    return (value - quantization.zero_point) * quantization.scale;
}

static double as_score(const Reading *reading, double number)
{
    return reading->head->desc->logits ? 1 / (1 + exp(-number)) : number;
}

// Of one of the boxes' numbers, where it is finite.
typedef struct {
    double lowest, highest, mean;
    double share_negative, share_confident;
} Spread;

static Spread spread_of(const Reading *reading, int64_t number)
{
    Spread spread = {.lowest = INFINITY, .highest = -INFINITY};
    double share = 1 / (double)reading->boxes;
    for (int64_t box = 0; box < reading->boxes; box++) {
        double value = number_of(reading, box, number);
        if (!isfinite(value))
            continue;
        spread.lowest = fmin(spread.lowest, value);
        spread.highest = fmax(spread.highest, value);
        spread.mean += share * value;
        spread.share_negative += share * (value < 0);
        spread.share_confident += share * (as_score(reading, value) > confident);
    }
    return spread;
}

static bool could_be_score(const Reading *reading, int64_t number)
{
    const Spread spread = spread_of(reading, number);
    if (reading->head->desc->logits)
        return spread.highest <= highest_logit || reading->head->classes;
    double rounding = 0.01 + quantization_of(reading, number).scale;
    return spread.lowest >= -rounding && spread.highest <= 1 + rounding;
}

static int64_t first_stray_number(const Reading *reading)
{
    const HeadShape *shape = &reading->shape;
    for (int64_t number = BOX_NUMBERS; number < shape->first_class + shape->classes; number++) {
        if (!could_be_score(reading, number))
            return number;
    }
    return NO_NUMBER;
}

// Logits may have any value, so a wrong reading of them shows only as negative sizes.
static bool is_possible(const Reading *reading)
{
    if (reading->shape.classes < 1 || first_stray_number(reading) != NO_NUMBER)
        return false;
    return !reading->head->desc->logits || spread_of(reading, WIDTH).share_negative < 0.25;
}

// How far the boxes' numbers stand above their scores. It is 0 if some box has no size.
static double contrast_of(const Reading *reading)
{
    if (spread_of(reading, WIDTH).lowest <= 0 || spread_of(reading, HEIGHT).lowest <= 0)
        return 0;
    double box = 0, rest = 0;
    for (int64_t number = 0; number < BOX_NUMBERS; number++)
        box += spread_of(reading, number).mean;
    for (int64_t number = BOX_NUMBERS; number < reading->shape.numbers; number++)
        rest += spread_of(reading, number).mean;
    return box / BOX_NUMBERS - rest / (double)(reading->shape.numbers - BOX_NUMBERS);
}

static bool is_clearly_better(const Reading *reading, const Reading *other)
{
    double contrast = contrast_of(reading);
    return contrast > 0.15 && contrast > 2 * contrast_of(other);
}

static bool seems_transposed(const Reading *reading)
{
    Head swapped = *reading->head;
    swapped.kind = head_kind_named(swapped.kind->boxes_are_rows ? "yolov8" : "yolov8-rows");
    swapped.classes = 0;
    const Reading other = reading_of(&swapped);
    bool has_few_boxes = reading->shape.boxes < reading->shape.numbers;
    if (other.shape.classes < 1)
        return false;
    if (!is_possible(reading))
        return is_possible(&other) ||
               (has_few_boxes && other.shape.boxes > 4 * other.shape.numbers);
    if (reading->head->classes || reading->head->kind->has_coefficients ||
        reading->head->kind->has_keypoints || !is_possible(&other))
        return false;
    // Coordinates in 0..1 could be scores, so both readings are possible.
    return has_few_boxes ? !is_clearly_better(reading, &other) : is_clearly_better(&other, reading);
}

static bool has_classes_last(const Reading *rows)
{
    for (int64_t box = 0; box < rows->boxes; box++) {
        double own = number_of(rows, box, FINAL_CLASS);
        if (!(own >= 0 && own < MOST_CLASSES && own == floor(own)))
            return false;
    }
    return true;
}

static bool seems_final(const Head *head)
{
    Head final = *head;
    final.kind = head_kind_named("yolov10");
    const Reading rows = reading_of(&final);
    if (rows.shape.numbers != FINAL_NUMBERS || !has_classes_last(&rows) ||
        !could_be_score(&rows, FINAL_SCORE))
        return false;
    bool has_area = false;
    for (int64_t box = 0; box < rows.boxes; box++) {
        double width = number_of(&rows, box, 2) - number_of(&rows, box, 0);
        double height = number_of(&rows, box, 3) - number_of(&rows, box, 1);
        if (width < 0 || height < 0)
            return false;
        has_area = has_area || (width > 0 && height > 0);
    }
    return has_area;
}

// Angles, and keypoints in 0..1, could be scores but that most boxes have high ones.
static int64_t first_crowded_number(const Reading *reading)
{
    const HeadShape *shape = &reading->shape;
    int64_t last = shape->first_class + shape->classes - 1;
    if (shape->boxes < MANY_BOXES || shape->classes < 2 || reading->head->kind->has_objectness)
        return NO_NUMBER;
    if (spread_of(reading, last).share_confident < 0.5 &&
        spread_of(reading, last - 1).share_confident < 0.5)
        return NO_NUMBER;
    bool has_objects = false;
    for (int64_t number = shape->first_class; number <= last; number++) {
        double share = spread_of(reading, number).share_confident;
        if (share > 0.1)
            return has_objects && share >= 0.5 ? number : NO_NUMBER;
        has_objects = has_objects || share > 0;
    }
    return NO_NUMBER;
}

// The highest of the scores that follow the number where an objectness would be.
static double best_after_objectness(const Reading *reading, int64_t box)
{
    double best = -INFINITY;
    int64_t end = reading->shape.first_class + reading->shape.classes;
    for (int64_t number = BOX_NUMBERS + 1; number < end; number++)
        best = fmax(best, number_of(reading, box, number));
    return as_score(reading, best);
}

// Where there is an objectness, a class is high for many boxes, and both are for an object.
static bool seems_without_objectness(const Reading *reading)
{
    int64_t classified = 0;
    for (int64_t box = 0; box < reading->boxes; box++) {
        double best = best_after_objectness(reading, box);
        if (best * as_score(reading, number_of(reading, box, BOX_NUMBERS)) > confident)
            return false;
        classified += best > 2 * confident;
    }
    bool is_one_short = reading->shape.classes == COCO_CLASSES - 1;
    return classified > 0 && (is_one_short || classified < reading->boxes / 100);
}

static bool seems_with_objectness(const Reading *reading)
{
    if (reading->shape.classes < 2 || reading->shape.boxes < MANY_BOXES ||
        spread_of(reading, BOX_NUMBERS).share_confident > 0.1)
        return false;
    int64_t classified = 0;
    for (int64_t box = 0; box < reading->boxes; box++)
        classified += best_after_objectness(reading, box) > confident;
    return classified > reading->boxes / 4;
}

static const char *advice_on_rows(const HeadKind *kind)
{
    return kind->boxes_are_rows
               ? "If each box is a column, [B, 4 + C, N], give --head yolov8"
               : "If each box is a row, add --head yolov8-rows for [B, N, 4 + C], or --head yolov5 "
                 "for [B, N, 5 + C] with an objectness";
}

static bool refuse_extra_numbers(const Reading *reading, int64_t number, Failure *failure)
{
    const Spread spread = spread_of(reading, number);
    int64_t classes = number - reading->shape.first_class;
    set_failure(failure, TAMIS_INVALID, "number %" PRId64 " of each box runs from %g to %g", number,
                spread.lowest, spread.highest);
    if (classes < 1)
        return REJECT(failure,
                      "%s, but a score is 0 to 1. If the scores come before their "
                      "sigmoid, add --logits. %s",
                      failure->text, advice_on_rows(reading->head->kind));
    if (number == reading->shape.numbers - 1 && spread.lowest >= -pi && spread.highest <= 2 * pi)
        return REJECT(failure,
                      "%s, like an angle and unlike a score. For rotated boxes add --head "
                      "yolov8-obb, or else --classes with the number of classes",
                      failure->text);
    return REJECT(failure,
                  "%s, unlike a score. If mask coefficients or keypoints follow the "
                  "scores, as in a segmentation or pose head, add --classes %" PRId64
                  ", and to keep them --head yolov8-seg or yolov8-pose%s",
                  failure->text, classes,
                  classes == 1 ? ". If the first score is an objectness, give the head as "
                                 "[B, N, 5 + C] with --head yolov5"
                               : "");
}

// Coefficients have either sign, and keypoints are spread over the picture.
static bool require_no_more_scores(const Reading *reading, Failure *failure)
{
    const HeadShape *shape = &reading->shape;
    int64_t first = shape->first_class + shape->classes, end = first;
    while (end < shape->numbers && !reading->head->desc->logits && could_be_score(reading, end) &&
           spread_of(reading, end).share_confident < 0.25)
        end++;
    if (end == first)
        return true;
    if (end == shape->numbers)
        return REJECT(failure,
                      "all its numbers after the box are like scores. If it has no masks or "
                      "keypoints, give --head %.6s",
                      reading->head->kind->name);
    return REJECT(failure,
                  "number %" PRId64 " of each box is still like a score: add --classes %" PRId64,
                  first, end - shape->first_class);
}

static bool require_fitting_numbers(const Reading *reading, Failure *failure)
{
    const Head *head = reading->head;
    if (head->kind->is_final)
        return (has_classes_last(reading) && could_be_score(reading, FINAL_SCORE)) ||
               REJECT(failure, "its boxes do not end with a score and a class, as those of yolov10 "
                               "do: give another --head");
    if (!head->classes && seems_final(head))
        return REJECT(failure, "each row has two corners, a score and a class: add --head yolov10");
    if (seems_transposed(reading)) {
        set_failure(failure, TAMIS_INVALID,
                    "as %s it would have %" PRId64 " classes and %" PRId64
                    " boxes, but it seems transposed. %s",
                    head->kind->name, reading->shape.classes, reading->shape.boxes,
                    advice_on_rows(head->kind));
        if (is_possible(reading))
            set_failure(failure, TAMIS_INVALID, "%s. If it is not, give its --classes",
                        failure->text);
        return false;
    }
    int64_t stray = first_stray_number(reading);
    if (stray != NO_NUMBER)
        return refuse_extra_numbers(reading, stray, failure);
    if (head->kind->has_coefficients || head->kind->has_keypoints)
        return head->classes || require_no_more_scores(reading, failure);
    if (head->classes)
        return true;
    int64_t crowded = first_crowded_number(reading);
    if (crowded != NO_NUMBER)
        return refuse_extra_numbers(reading, crowded, failure);
    if (head->kind->has_objectness && seems_without_objectness(reading))
        return REJECT(failure, "no box with a high score has a high objectness. If it has none, "
                               "give --head yolov8-rows, or else its --classes");
    if (!head->kind->has_objectness && seems_with_objectness(reading))
        return REJECT(failure, "its first score seems to be an objectness. If so, give it as "
                               "[B, N, 5 + C] with --head yolov5, or else give its --classes");
    return true;
}

static bool has_fitting_shape(const Head *head)
{
    if (head->array.layout.rank != 2 && head->array.layout.rank != 3)
        return false;
    const HeadShape shape = shape_of_head(head);
    if (head->kind->is_final)
        return shape.numbers == FINAL_NUMBERS;
    int64_t rest = shape.numbers - shape.first_class - head->kind->has_angle - shape.classes;
    if (head->kind->has_keypoints && rest % 3 != 0 && rest % 2 != 0)
        return false;
    return shape.classes > 0 && rest >= (head->kind->has_coefficients || head->kind->has_keypoints);
}

bool require_fitting_head(const Head *head, Failure *failure)
{
    const ShortText layout = layout_text(&head->array.layout);
    if (!has_fitting_shape(head))
        return REJECT(failure, "the head is %s, but a %s head is %s%s. %s", layout.text,
                      head->kind->name, head->kind->shape,
                      head->classes ? ", with C as --classes says" : "",
                      head->kind->has_coefficients || head->kind->has_keypoints
                          ? "Give its --classes, or if it has no masks or keypoints, another --head"
                          : advice_on_rows(head->kind));
    const Reading reading = reading_of(head);
    return reading.boxes == 0 || require_fitting_numbers(&reading, failure) ||
           REJECT(failure, "the head is %s: %s", layout.text, failure->text);
}
