// NonMaxSuppression: rows of (image, class, box), by image and class and then best first. A few
// classes at a time are a batch for the library, which shares their boxes by a stride of 0.
#include "onnx_ops/node.h"

#include "api/base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { BOXES, SCORES, MOST_PER_CLASS, IOU_THRESHOLD, SCORE_THRESHOLD };
enum { SCORES_IN_A_CALL = 1 << 13 };

typedef struct {
    tamis_device *device;
    tamis_nms_desc desc;
    int64_t boxes, classes, classes_in_call;
    int32_t *kept, *counts; // of one call
    float *mended;          // a copy of an image's boxes, if any needs one
    int64_t (*rows)[3];
    size_t row_count, row_room;
} Suppression;

static Fault no_memory(void)
{
    return runtime.CreateStatus(FAULT_FAIL, "out of memory");
}

static bool any_passes(const tamis_nms_desc *desc, const float *scores, int64_t count)
{
    int passing = !desc->score_threshold.is_set;
    for (int64_t i = 0; i < count && desc->score_threshold.is_set; i++)
        passing |= scores[i] > desc->score_threshold.value;
    return passing;
}

// In ONNX Runtime a centred box with a negative side meets no other. The library would turn it
// round.
static const float *without_negative_sides(Suppression *s, const float *boxes)
{
    const float *result = boxes;
    size_t bytes = 4 * sizeof *boxes * (size_t)s->boxes;
    for (int64_t i = 0; i < s->boxes && s->desc.box_format == TAMIS_BOX_CENTER; i++) {
        if (!(boxes[4 * i + 2] < 0 || boxes[4 * i + 3] < 0))
            continue;
        if (!s->mended && !(s->mended = malloc(bytes)))
            return NULL;
        if (result == boxes)
            result = memcpy(s->mended, boxes, bytes);
        s->mended[4 * i + 2] = 0;
    }
    return result;
}

static Fault add_rows(Suppression *s, int64_t image, int64_t class_number, const int32_t *kept,
                      size_t count)
{
    if (s->row_count + count > s->row_room) {
        s->row_room = 2 * (s->row_count + count);
        void *larger = realloc(s->rows, s->row_room * sizeof *s->rows);
        if (!larger)
            return no_memory();
        s->rows = larger;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(s->rows[s->row_count++], (int64_t[]){image, class_number, kept[i]}, sizeof *s->rows);
    return NULL;
}

static Fault suppress_image(Suppression *s, int64_t image, const float *given, const float *scores)
{
    const float *boxes = without_negative_sides(s, given);
    if (!boxes)
        return no_memory();
    int64_t most = s->desc.max_output.value;
    for (int64_t first = 0; first < s->classes; first += s->classes_in_call) {
        int64_t count = min64(s->classes_in_call, s->classes - first);
        if (!any_passes(&s->desc, scores + first * s->boxes, count * s->boxes))
            continue;
        const tamis_array shared = {
            {TAMIS_F32, 3, {count, s->boxes, 4}, {0, 4, 1}, TAMIS_LAYOUT_STRIDED}, (void *)boxes};
        PASS_ON(fault_of(tamis_nms(
            s->device, &s->desc, &shared,
            &(tamis_array)TAMIS_ARRAY(scores + first * s->boxes, TAMIS_F32, count, s->boxes), NULL,
            &(tamis_array)TAMIS_ARRAY(s->kept, TAMIS_I32, count, most),
            &(tamis_array)TAMIS_ARRAY(s->counts, TAMIS_I32, count))));
        for (int64_t i = 0; i < count; i++)
            PASS_ON(add_rows(s, image, first + i, s->kept + i * most, (size_t)s->counts[i]));
    }
    return NULL;
}

static Fault find_rows(Suppression *s, const tamis_array *inputs)
{
    const tamis_layout *boxes = &inputs[BOXES].layout, *scores = &inputs[SCORES].layout;
    if (boxes->rank != 3 || scores->rank != 3 || boxes->shape[2] != 4 ||
        boxes->shape[0] != scores->shape[0] || boxes->shape[1] != scores->shape[2])
        return runtime.CreateStatus(FAULT_INVALID_ARGUMENT,
                                    "boxes must be [B, N, 4], and scores [B, C, N]");
    int64_t most = 0;
    PASS_ON(read_scalar(&inputs[MOST_PER_CLASS], "max_output_boxes_per_class", &most, sizeof most));
    PASS_ON(read_scalar(&inputs[IOU_THRESHOLD], "iou_threshold", &s->desc.iou_threshold,
                        sizeof(float)));
    PASS_ON(read_scalar(&inputs[SCORE_THRESHOLD], "score_threshold", &s->desc.score_threshold.value,
                        sizeof(float)));
    s->desc.score_threshold.is_set = inputs[SCORE_THRESHOLD].layout.dtype != TAMIS_NONE;
    s->boxes = boxes->shape[1];
    s->classes = scores->shape[1];
    most = min64(most, s->boxes);
    if (most <= 0 || s->classes == 0)
        return NULL;
    s->desc.max_output = (tamis_optional_int)TAMIS_SET(most);
    s->classes_in_call = clamp64(SCORES_IN_A_CALL / s->boxes, 1, s->classes);
    s->counts = malloc((size_t)(s->classes_in_call * (most + 1)) * sizeof *s->counts);
    if (!s->counts)
        return no_memory();
    s->kept = s->counts + s->classes_in_call;
    for (int64_t image = 0; image < boxes->shape[0]; image++)
        PASS_ON(suppress_image(s, image, (const float *)inputs[BOXES].data + image * s->boxes * 4,
                               (const float *)inputs[SCORES].data + image * s->classes * s->boxes));
    return NULL;
}

static Fault run_suppression(const Node *node, Context *context, const tamis_array *inputs)
{
    Suppression s = {node->device, node->desc.nms};
    Fault fault = find_rows(&s, inputs);
    tamis_array selected = TAMIS_ARRAY(NULL, TAMIS_I64, (int64_t)s.row_count, 3);
    if (!fault)
        fault = make_output(context, 0, &selected);
    if (selected.data && s.rows)
        memcpy(selected.data, s.rows, s.row_count * sizeof *s.rows);
    free(s.counts);
    free(s.mended);
    free(s.rows);
    return fault;
}

void describe_suppression(Node *node, const NodeInfo *info)
{
    bool is_centred = integer_attribute(info, "center_point_box", 0) != 0;
    node->desc.nms = (tamis_nms_desc)TAMIS_DESC(
        tamis_nms_desc, .box_format = is_centred ? TAMIS_BOX_CENTER : TAMIS_BOX_CORNERS);
    node->op = TAMIS_OP_NMS;
    node->run = run_suppression;
}
