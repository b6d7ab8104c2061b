// From a detector's raw head to a list of detections, in one submit and one small read.
// The head is a .npy file [B, 4 + C, N] of f32, f16 or bf16, as YOLOv8 and YOLO11 give it.
#include "check.h"

#include "cases/heads/head.h"
#include "cases/npy.h"

// There is room for one more than is shown, which tells a list that is cut from one that is full.
enum { MOST = 300, ROOM = MOST + 1, OUTPUTS = 6 };

static const tamis_multiclass_nms_desc nms =
    TAMIS_DESC(tamis_multiclass_nms_desc, .iou_threshold = 0.45f,
               .score_threshold = TAMIS_SET(0.25f), .max_output = TAMIS_SET(ROOM),
               .box_format = TAMIS_BOX_CENTER, .candidates = TAMIS_CANDIDATES_BEST);

// The outputs for one image, side by side so that they share a buffer.
typedef struct {
    int32_t indices[ROOM];
    int32_t count;
    float scores[ROOM];
    int32_t classes[ROOM];
    float boxes[ROOM][4];
    int32_t truncated;
} Detections;

// Rows `first` to `first + count` of one image's head, as [1, N, count]. Nothing is copied.
static tamis_tensor view_rows(const tamis_tensor *head, int64_t first, int64_t count)
{
    int64_t boxes = head->layout.shape[2];
    return (tamis_tensor){
        {head->layout.dtype, 3, {1, boxes, count}, {0, 1, boxes}, TAMIS_LAYOUT_STRIDED},
        (uint64_t)(first * boxes),
        head->buffer};
}

static void print_detections(int64_t image, const Detections *found)
{
    int count = found->count < MOST ? found->count : MOST;
    printf("image %d: %d detections%s\n", (int)image, count,
           found->count > MOST ? "; max_output cut the rest" : "");
    for (int i = 0; i < count; i++)
        printf("  class %3d  score %.3f  box %7.1f %7.1f %7.1f %7.1f\n", found->classes[i],
               found->scores[i], found->boxes[i][0], found->boxes[i][1], found->boxes[i][2],
               found->boxes[i][3]);
}

static void detect(tamis_device *device, tamis_stream *stream, const tamis_tensor *head)
{
    const int64_t *shape = head->layout.shape;
    tamis_tensor inputs[] = {view_rows(head, 0, 4), view_rows(head, 4, shape[1] - 4)};
    const tamis_layout layouts[] = {inputs[0].layout, inputs[1].layout};
    const tamis_plan_desc wanted =
        TAMIS_DESC(tamis_plan_desc, TAMIS_OP_MULTICLASS_NMS, &nms, layouts, 2, NULL);
    tamis_plan *plan;
    CHECK(tamis_plan_create(device, &wanted, &plan));

    tamis_buffer *result;
    CHECK(tamis_buffer_create(device, sizeof(Detections), &result));
    const size_t offsets[OUTPUTS] = {
        offsetof(Detections, indices), offsetof(Detections, count),
        offsetof(Detections, scores),  offsetof(Detections, classes),
        offsetof(Detections, boxes),   offsetof(Detections, truncated)};
    tamis_tensor outputs[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++)
        outputs[i] = (tamis_tensor){tamis_plan_get_info(plan)->outputs[i], offsets[i] / 4, result};

    // A plan holds no tensor, so each image is the same plan at another offset.
    for (int64_t image = 0; image < shape[0]; image++) {
        Detections found;
        CHECK(tamis_plan_run(plan, stream, inputs, 2, outputs, OUTPUTS));
        CHECK(tamis_buffer_read(result, stream, 0, &found, sizeof found));
        print_detections(image, &found);
        for (int i = 0; i < 2; i++)
            inputs[i].offset += (uint64_t)(shape[1] * shape[2]);
    }
    tamis_buffer_destroy(result);
    tamis_plan_destroy(plan);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "Usage: detect HEAD.npy [DEVICE]\n");
        return 2;
    }
    tamis_array array;
    Failure failure;
    if (!npy_read(argv[1], &array, &failure)) {
        fprintf(stderr, "%s\n", failure.text);
        return EXIT_FAILURE;
    }
    if (array.layout.rank != 3 || array.layout.shape[1] <= 4 || array.layout.dtype > TAMIS_BF16) {
        fprintf(stderr, "%s is %s, but must be [B, 4 + C, N] of f32, f16 or bf16\n", argv[1],
                layout_text(&array.layout).text);
        array_free(&array);
        return EXIT_FAILURE;
    }
    const Head plain = {.array = array, .kind = head_kind_named("yolov8"), .desc = &nms};
    if (!require_fitting_head(&plain, &failure)) {
        fprintf(stderr, "%s is not a plain YOLOv8 head, so it needs tamis multiclass-nms: %s\n",
                argv[1], failure.text);
        array_free(&array);
        return EXIT_FAILURE;
    }

    const tamis_device_desc wanted = TAMIS_DESC(tamis_device_desc, .selector = argv[2]);
    tamis_device *device;
    tamis_stream *stream;
    tamis_tensor head;
    CHECK(tamis_device_open(&wanted, &device));
    CHECK(tamis_stream_create(device, &stream));
    // In an application, the network has left the head on the device.
    CHECK(tamis_tensor_allocate(device, &array.layout, &head));
    CHECK(tamis_tensor_upload(&head, stream, array.data));
    array_free(&array);

    detect(device, stream, &head);

    tamis_buffer_destroy(head.buffer);
    tamis_stream_destroy(stream);
    tamis_device_close(device);
    return EXIT_SUCCESS;
}
