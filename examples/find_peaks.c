// Marks the brightest spots of a picture, with all four operations and no trip to the host between
// them:
//
//   smooth (avg_pool) -> brightest pixel of each cell (max_pool) -> brightest cells (topk)
//   -> their pixels, and the box round each pixel (gather) -> one box for each spot (nms)
//
// Usage: find_peaks PICTURE OUT.png [DEVICE]
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tamis/tamis.h>

enum { SMOOTHING = 5, CELL = 8, CANDIDATES = 600, MOST_PEAKS = 60, BOX_RADIUS = 16 };
enum { MAX_BUFFERS = 16 };

// After a failure the later steps do nothing, so that there is one place to check.
typedef struct {
    tamis_device *device;
    tamis_stream *stream;
    tamis_status status;
    tamis_buffer *buffers[MAX_BUFFERS];
    int buffer_count;
} Pipeline;

typedef struct {
    tamis_tensor first, second;
} Outputs;

typedef struct {
    unsigned char *rgb;
    int width, height;
} Picture;

static tamis_tensor new_tensor(Pipeline *pipeline, tamis_layout layout, const void *data)
{
    tamis_tensor tensor = {0};
    if (pipeline->status == TAMIS_OK)
        pipeline->status = tamis_tensor_allocate(pipeline->device, &layout, &tensor);
    pipeline->buffers[pipeline->buffer_count++] = tensor.buffer;
    if (pipeline->status == TAMIS_OK && data)
        pipeline->status = tamis_tensor_upload(&tensor, pipeline->stream, data);
    return tensor;
}

// An application that handles many pictures would keep the plan and the outputs.
static Outputs run(Pipeline *pipeline, tamis_op op, const void *desc, const tamis_tensor *inputs,
                   size_t input_count)
{
    const tamis_layout layouts[] = {inputs[0].layout, inputs[input_count - 1].layout};
    const tamis_plan_desc wanted = TAMIS_DESC(tamis_plan_desc, .op = op, .op_desc = desc,
                                              .inputs = layouts, .input_count = input_count);
    tamis_plan *plan = NULL;
    if (pipeline->status == TAMIS_OK)
        pipeline->status = tamis_plan_create(pipeline->device, &wanted, &plan);
    const tamis_plan_info *info = tamis_plan_get_info(plan);
    tamis_tensor outputs[2] = {0};
    for (size_t i = 0; info && i < info->output_count && i < 2; i++)
        outputs[i] = new_tensor(pipeline, info->outputs[i], NULL);
    if (pipeline->status == TAMIS_OK)
        pipeline->status = tamis_plan_run(plan, pipeline->stream, inputs, input_count, outputs, 2);
    tamis_plan_destroy(plan); // it lives on until the run is done
    return (Outputs){outputs[0], outputs[1]};
}

static tamis_tensor gather(Pipeline *pipeline, tamis_tensor x, tamis_tensor indices)
{
    // The -1 that pads the result of NMS gives zeros.
    const tamis_gather_desc desc = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    return run(pipeline, TAMIS_OP_GATHER, &desc, (tamis_tensor[]){x, indices}, 2).first;
}

static tamis_tensor flattened(tamis_tensor plane)
{
    const int64_t *shape = plane.layout.shape;
    plane.layout = (tamis_layout)TAMIS_LAYOUT(plane.layout.dtype, shape[2] * shape[3]);
    return plane;
}

// Uploads the brightness of each pixel, and the box round each, as a detector's anchors would be.
static Outputs upload_picture(Pipeline *pipeline, const Picture *picture)
{
    size_t pixels = (size_t)picture->width * (size_t)picture->height;
    float *brightness = calloc(pixels, 5 * sizeof *brightness), *boxes = brightness + pixels;
    if (!brightness) {
        fputs("find_peaks: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < pixels; i++) {
        const unsigned char *rgb = picture->rgb + 3 * i;
        const size_t centre[] = {i % (size_t)picture->width, i / (size_t)picture->width};
        brightness[i] = (float)(rgb[0] + rgb[1] + rgb[2]) / (3 * 255);
        for (size_t corner = 0; corner < 4; corner++)
            boxes[4 * i + corner] =
                (float)centre[corner % 2] + (corner < 2 ? -1.0f : 1.0f) * BOX_RADIUS;
    }
    const tamis_layout image = TAMIS_LAYOUT(TAMIS_F32, 1, 1, picture->height, picture->width);
    const tamis_layout table = TAMIS_LAYOUT(TAMIS_F32, (int64_t)pixels, 4);
    Outputs uploaded;
    uploaded.first = new_tensor(pipeline, image, brightness);
    uploaded.second = new_tensor(pipeline, table, boxes);
    free(brightness);
    return uploaded;
}

static int32_t find_peaks(Pipeline *pipeline, const Picture *picture, float found[MOST_PEAKS][4])
{
    const Outputs uploaded = upload_picture(pipeline, picture);

    const tamis_pool_desc smooth =
        TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(SMOOTHING, SMOOTHING),
                   .padding = TAMIS_PADDING_SAME_UPPER);
    const tamis_tensor smoothed =
        run(pipeline, TAMIS_OP_AVG_POOL, &smooth, &uploaded.first, 1).first;

    const tamis_pool_desc cell = TAMIS_DESC(
        tamis_pool_desc, .kernel = TAMIS_LIST(CELL, CELL), .strides = TAMIS_LIST(CELL, CELL),
        .padding = TAMIS_PADDING_SAME_UPPER, .indices = TAMIS_INDICES_PLANE);
    const Outputs cells = run(pipeline, TAMIS_OP_MAX_POOL, &cell, &smoothed, 1);

    const tamis_tensor maxima = flattened(cells.first);
    int64_t k = maxima.layout.shape[0] < CANDIDATES ? maxima.layout.shape[0] : CANDIDATES;
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = k);
    const Outputs best = run(pipeline, TAMIS_OP_TOPK, &top, &maxima, 1);

    const tamis_tensor pixels = gather(pipeline, flattened(cells.second), best.second);
    const tamis_tensor boxes = gather(pipeline, uploaded.second, pixels);

    const tamis_nms_desc apart =
        TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0, .max_output = TAMIS_SET(MOST_PEAKS));
    const Outputs kept =
        run(pipeline, TAMIS_OP_NMS, &apart, (tamis_tensor[]){boxes, best.first}, 2);
    const tamis_tensor kept_boxes = gather(pipeline, boxes, kept.first);

    int32_t count = 0;
    if (pipeline->status == TAMIS_OK)
        pipeline->status = tamis_tensor_download(&kept_boxes, pipeline->stream, found);
    if (pipeline->status == TAMIS_OK)
        pipeline->status = tamis_tensor_download(&kept.second, pipeline->stream, &count);
    return count;
}

static void draw_box(const Picture *picture, const float box[4])
{
    int left = (int)box[0], top = (int)box[1], right = (int)box[2], bottom = (int)box[3];
    for (int y = top < 0 ? 0 : top; y <= bottom && y < picture->height; y++) {
        for (int x = left < 0 ? 0 : left; x <= right && x < picture->width; x++) {
            if (x > left + 1 && x < right - 1 && y > top + 1 && y < bottom - 1)
                continue;
            unsigned char *rgb =
                picture->rgb + 3 * ((size_t)y * (size_t)picture->width + (size_t)x);
            rgb[0] = rgb[2] = 40;
            rgb[1] = 255;
        }
    }
}

static int mark_picture(Pipeline *pipeline, const Picture *picture, const char *out)
{
    float boxes[MOST_PEAKS][4] = {{0}};
    int32_t count = find_peaks(pipeline, picture, boxes);
    if (pipeline->status != TAMIS_OK) {
        fprintf(stderr, "find_peaks: %s\n", tamis_last_error());
        return EXIT_FAILURE;
    }
    for (int32_t i = 0; i < count; i++)
        draw_box(picture, boxes[i]);
    if (!stbi_write_png(out, picture->width, picture->height, 3, picture->rgb, 0)) {
        fprintf(stderr, "find_peaks: cannot write %s\n", out);
        return EXIT_FAILURE;
    }
    printf("%d peaks, the brightest at (%.0f, %.0f), found on %s; drawn to %s\n", count,
           boxes[0][0] + BOX_RADIUS, boxes[0][1] + BOX_RADIUS,
           tamis_device_get_info(pipeline->device)->name, out);
    return EXIT_SUCCESS;
}

static int is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fputs("Usage: find_peaks PICTURE OUT.png [DEVICE]\n", stderr);
        return 2;
    }
    if (is_same_file(argv[1], argv[2])) {
        fprintf(stderr, "find_peaks: cannot write %s: that would replace the picture\n", argv[2]);
        return EXIT_FAILURE;
    }
    Picture picture;
    picture.rgb = stbi_load(argv[1], &picture.width, &picture.height, NULL, 3);
    if (!picture.rgb) {
        fprintf(stderr, "find_peaks: cannot read %s: %s\n", argv[1], stbi_failure_reason());
        return EXIT_FAILURE;
    }
    Pipeline pipeline = {0};
    const tamis_device_desc device = TAMIS_DESC(tamis_device_desc, .selector = argv[3]);
    pipeline.status = tamis_device_open(&device, &pipeline.device);
    if (pipeline.status == TAMIS_OK)
        pipeline.status = tamis_stream_create(pipeline.device, &pipeline.stream);
    int status = mark_picture(&pipeline, &picture, argv[2]);

    for (int i = 0; i < pipeline.buffer_count; i++)
        tamis_buffer_destroy(pipeline.buffers[i]);
    tamis_stream_destroy(pipeline.stream);
    tamis_device_close(pipeline.device);
    stbi_image_free(picture.rgb);
    return status;
}
