// The kinds of head, and where each has its numbers.
#include "cases/heads/head.h"

enum { USUAL_COEFFICIENTS = 32 };

static const HeadKind kinds[] = {
    {.name = "yolov8", .shape = "[B, 4 + C, N]"},
    {.name = "yolov8-rows", .shape = "[B, N, 4 + C]", .boxes_are_rows = true},
    {.name = "yolov8-obb", .shape = "[B, 4 + C + 1, N]", .has_angle = true},
    {.name = "yolov5", .shape = "[B, N, 5 + C]", .boxes_are_rows = true, .has_objectness = true},
    {.name = "yolov8-seg", .shape = "[B, 4 + C + 32, N]", .has_coefficients = true},
    {.name = "yolov8-pose", .shape = "[B, 4 + 1 + 3 K, N]", .has_keypoints = true},
    {.name = "yolov5-seg",
     .shape = "[B, N, 5 + C + 32]",
     .boxes_are_rows = true,
     .has_objectness = true,
     .has_coefficients = true},
    {.name = "raw", .is_in_levels = true},
    {.name = "yolov10", .shape = "[B, N, 6]", .boxes_are_rows = true, .is_final = true},
};

// YOLO11's heads are those of YOLOv8.
const HeadKind *head_kind_named(const char *name)
{
    static const char *const aliases[] = {"yolo11", "yolov11"};
    ShortText plain;
    snprintf(plain.text, sizeof plain.text, "%s", name ? name : "yolov8");
    for (int i = 0; name && i < COUNT_OF(aliases); i++) {
        if (strncmp(name, aliases[i], strlen(aliases[i])) == 0)
            snprintf(plain.text, sizeof plain.text, "yolov8%s", name + strlen(aliases[i]));
    }
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(plain.text, kinds[i].name) == 0)
            return &kinds[i];
    }
    return NULL;
}

HeadShape shape_of_head(const Head *head)
{
    const tamis_layout *layout = &head->array.layout;
    const HeadKind *kind = head->kind;
    int64_t rows = layout->shape[layout->rank - 2], columns = layout->shape[layout->rank - 1];
    HeadShape shape = {.boxes = columns, .numbers = rows, .box_step = 1, .number_step = columns};
    if (kind->boxes_are_rows)
        shape =
            (HeadShape){.boxes = rows, .numbers = columns, .box_step = columns, .number_step = 1};
    shape.images = layout->rank == 3 ? layout->shape[0] : 1;
    shape.first_class = BOX_NUMBERS + kind->has_objectness;
    int64_t usual = shape.numbers - shape.first_class - kind->has_angle -
                    USUAL_COEFFICIENTS * (int64_t)kind->has_coefficients;
    shape.classes = head->classes ? head->classes : kind->has_keypoints ? 1 : usual;
    return shape;
}
