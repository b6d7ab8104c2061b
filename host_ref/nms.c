// Each f32 operation here must round on its own, so the build turns off fused multiply-add.
#include "host_ref/elements.h"
#include "host_ref/reference.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    float low[2], high[2];
    float score;
    bool finite;
    int64_t group, index;
} Box;

// Element [image, box, coordinate], of whichever of those axes the array has.
static void *element_of(const tamis_array *array, bool batched, int64_t image, int64_t box,
                        int64_t coordinate)
{
    const Point point = batched ? (Point){{image, box, coordinate}} : (Point){{box, coordinate}};
    return element_at(array, &point);
}

static Box read_box(const tamis_nms_desc *desc, const tamis_array *inputs, int64_t image,
                    int64_t index)
{
    const tamis_array *boxes = &inputs[0], *scores = &inputs[1], *groups = &inputs[2];
    bool batched = scores->layout.rank == 2;
    Box box = {.index = index, .finite = true};
    box.score =
        (float)load_number(scores->layout.dtype, element_of(scores, batched, image, index, 0));
    if (groups->layout.dtype != TAMIS_NONE)
        box.group =
            load_integer(groups->layout.dtype, element_of(groups, batched, image, index, 0));
    for (int axis = 0; axis < 2; axis++) {
        tamis_dtype dtype = boxes->layout.dtype;
        float a = (float)load_number(dtype, element_of(boxes, batched, image, index, axis));
        float b = (float)load_number(dtype, element_of(boxes, batched, image, index, axis + 2));
        if (desc->box_format == TAMIS_BOX_CENTER) {
            float half = b * 0.5f;
            b = a + half;
            a = a - half;
        } else if (desc->box_format == TAMIS_BOX_XYWH) {
            b = a + b;
        }
        box.low[axis] = a > b ? b : a;
        box.high[axis] = a > b ? a : b;
        box.finite = box.finite && isfinite(a) && isfinite(b);
    }
    return box;
}

static bool takes_part(const tamis_nms_desc *desc, float score)
{
    if (!desc->score_threshold.is_set)
        return !isnan(score);
    float threshold = desc->score_threshold.value;
    return desc->score_inclusive ? score >= threshold : score > threshold;
}

static int best_first(const void *first, const void *second)
{
    const Box *a = first, *b = second;
    int order = compare_numbers(b->score, a->score);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static float shared_length(const Box *a, const Box *b, int axis)
{
    float low = a->low[axis] > b->low[axis] ? a->low[axis] : b->low[axis];
    float high = a->high[axis] < b->high[axis] ? a->high[axis] : b->high[axis];
    return high - low;
}

static float area(const Box *box)
{
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]);
}

static bool suppresses(const tamis_nms_desc *desc, const Box *a, const Box *b)
{
    float width = shared_length(a, b, 0), height = shared_length(a, b, 1);
    float intersection = width * height;
    if (!(width > 0 && intersection > 0) || a->group != b->group || !a->finite || !b->finite)
        return false;
    float iou = intersection / ((area(a) + area(b)) - intersection);
    return desc->iou_inclusive ? iou >= desc->iou_threshold : iou > desc->iou_threshold;
}

// Moves the kept boxes to the front of the list, and returns how many there are.
static int64_t keep_greedily(const tamis_nms_desc *desc, Box *boxes, int64_t count, int64_t most)
{
    qsort(boxes, (size_t)count, sizeof *boxes, best_first);
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept < most; i++) {
        int64_t other = 0;
        while (other < kept && !suppresses(desc, &boxes[other], &boxes[i]))
            other++;
        if (other == kept)
            boxes[kept++] = boxes[i];
    }
    return kept;
}

ReferenceResult tms_reference_nms(const tamis_nms_desc *desc, const tamis_array *inputs,
                                  const tamis_array *outputs)
{
    const tamis_array *indices = &outputs[0], *counts = &outputs[1];
    const tamis_layout *scores = &inputs[1].layout;
    bool batched = scores->rank == 2;
    int64_t images = batched ? scores->shape[0] : 1, box_count = scores->shape[batched];
    int64_t most = desc->max_output.is_set ? desc->max_output.value : box_count;
    const int64_t shape[] = {images, most};
    if (!has_shape(&indices->layout, 1 + batched, shape + !batched) ||
        !has_shape(&counts->layout, batched, shape))
        return REFERENCE_OTHER_SHAPE;
    Box *boxes = calloc((size_t)box_count + 1, sizeof *boxes);
    if (!boxes)
        return REFERENCE_NO_MEMORY;

    for (int64_t image = 0; image < images; image++) {
        int64_t count = 0;
        for (int64_t index = 0; index < box_count; index++) {
            boxes[count] = read_box(desc, inputs, image, index);
            count += takes_part(desc, boxes[count].score);
        }
        int64_t kept = keep_greedily(desc, boxes, count, most);
        for (int64_t rank = 0; rank < most; rank++)
            store_integer(indices->layout.dtype, element_of(indices, batched, image, rank, 0),
                          rank < kept ? boxes[rank].index : -1);
        store_integer(TAMIS_I32, element_of(counts, batched, image, 0, 0), kept);
    }
    free(boxes);
    return REFERENCE_DONE;
}
