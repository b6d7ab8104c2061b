#include "cli/head.h"

enum { BOXES, SCORES, OBJECTNESS, THRESHOLDS = 4 };

// `count` of the numbers of each box, from `first` on. Each input of a case owns its data.
static bool add_view(Case *c, int input, int64_t first, int64_t count, bool boxes_are_rows,
                     Failure *failure)
{
    const tamis_array head = c->inputs[BOXES].data;
    tamis_array copy = head;
    if (input != BOXES && !array_create(&copy, &head.layout, failure))
        return false;
    memmove(copy.data, head.data, array_bytes(&head));
    int64_t rows = head.layout.shape[head.layout.rank - 2],
            columns = head.layout.shape[head.layout.rank - 1];
    int64_t number_stride = boxes_are_rows ? 1 : columns;
    const tamis_layout view = {
        head.layout.dtype,
        input == OBJECTNESS ? 2 : 3,
        {head.layout.rank == 3 ? head.layout.shape[0] : 1, boxes_are_rows ? rows : columns, count},
        {rows * columns, boxes_are_rows ? columns : 1, number_stride},
        TAMIS_LAYOUT_STRIDED};
    c->inputs[input] = (Input){copy, view, is_empty(&head.layout) ? 0 : first * number_stride};
    return true;
}

bool is_head_kind(const char *kind)
{
    return strcmp(kind, "yolov8") == 0 || strcmp(kind, "yolov5") == 0;
}

bool split_head(const char *kind, Case *c, Failure *failure)
{
    bool is_v5 = kind && strcmp(kind, "yolov5") == 0;
    const tamis_layout head = c->inputs[BOXES].data.layout;
    int64_t first_class = is_v5 ? 5 : 4;
    int64_t numbers =
        head.rank == 2 || head.rank == 3 ? head.shape[head.rank - (is_v5 ? 1 : 2)] : 0;
    if (numbers <= first_class)
        return REJECT(failure, "the head is %s, but a %s head is %s, with at least one class",
                      layout_text(&head).text, is_v5 ? "yolov5" : "yolov8",
                      is_v5 ? "[B, N, 5 + C]" : "[B, 4 + C, N]");
    return add_view(c, BOXES, 0, 4, is_v5, failure) &&
           add_view(c, SCORES, first_class, numbers - first_class, is_v5, failure) &&
           (!is_v5 || add_view(c, OBJECTNESS, 4, 0, is_v5, failure));
}

void add_head_defaults(const Case *c, json_t *attributes)
{
    json_t *usual =
        json_pack("{ss, ss, si}", "box_format", "center", "candidates", "best", "max_output", 300);
    if (!c->inputs[THRESHOLDS].data.data)
        json_object_update_new(
            usual, json_pack("{sf, sf}", "iou_threshold", 0.45, "score_threshold", 0.25));
    json_object_update_missing_new(attributes, usual);
}
