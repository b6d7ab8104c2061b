// The work of one frame in vulkan_frames.c and opencl_frames.c: take the best scores, and gather
// their boxes. All of a frame's tensors lie in one buffer of the application's.
#ifndef EXAMPLES_FRAMES_H
#define EXAMPLES_FRAMES_H

#include "check.h"

#include <stddef.h>
#include <string.h>

enum { FRAMES = 1000, IN_FLIGHT = 2, CANDIDATES = 10000, BEST = 10 };

typedef struct {
    float values[BEST];
    int32_t indices[BEST];
    float boxes[BEST][4];
    uint32_t status;
} Results;

typedef struct {
    float scores[CANDIDATES];
    float boxes[CANDIDATES][4];
    Results results;
} FrameData;

typedef struct {
    tamis_tensor scores, best[2], gather_inputs[2], best_boxes, status;
} FrameTensors;

static const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = BEST);
static const tamis_gather_desc rows = TAMIS_DESC(tamis_gather_desc, .axis = 0);

// Every element here has 4 bytes.
#define FIELD(buffer, field, ...) \
    ((tamis_tensor){TAMIS_LAYOUT(__VA_ARGS__), offsetof(FrameData, field) / 4, buffer})

static FrameTensors tensors_in(tamis_buffer *buffer)
{
    const tamis_tensor indices = FIELD(buffer, results.indices, TAMIS_I32, BEST);
    return (FrameTensors){
        .scores = FIELD(buffer, scores, TAMIS_F32, CANDIDATES),
        .best = {FIELD(buffer, results.values, TAMIS_F32, BEST), indices},
        .gather_inputs = {FIELD(buffer, boxes, TAMIS_F32, CANDIDATES, 4), indices},
        .best_boxes = FIELD(buffer, results.boxes, TAMIS_F32, BEST, 4),
        .status = {TAMIS_SCALAR_LAYOUT(TAMIS_U32), offsetof(FrameData, results.status) / 4, buffer},
    };
}

// Plans hold no buffers, so every frame shares these two. Any thread could make them.
static void create_plans(tamis_device *device, tamis_plan *plans[2])
{
    const FrameTensors t = tensors_in(NULL);
    const tamis_layout gathered[] = {t.gather_inputs[0].layout, t.gather_inputs[1].layout};
    const tamis_plan_desc descs[] = {
        TAMIS_DESC(tamis_plan_desc, .op = TAMIS_OP_TOPK, .op_desc = &top,
                   .inputs = &t.scores.layout, .input_count = 1),
        TAMIS_DESC(tamis_plan_desc, .op = TAMIS_OP_GATHER, .op_desc = &rows, .inputs = gathered,
                   .input_count = 2),
    };
    for (int i = 0; i < 2; i++)
        CHECK(tamis_plan_create(device, &descs[i], &plans[i]));
}

// Stands in for a network: new scores, with many ties, and new boxes for each frame.
static void make_inputs(FrameData *data, int frame)
{
    uint32_t state = (uint32_t)frame;
    for (int i = 0; i < CANDIDATES; i++) {
        state = state * 1664525 + 1013904223;
        data->scores[i] = (float)(state >> 20) / 4096;
        for (int corner = 0; corner < 4; corner++)
            data->boxes[i][corner] = (float)(state >> 8 * corner & 255);
    }
    data->results.status = 0;
}

static void check_results(tamis_device *host, const FrameData *inputs, const Results *got)
{
    Results wanted = {0};
    const tamis_array scores = TAMIS_ARRAY(inputs->scores, TAMIS_F32, CANDIDATES);
    const tamis_array boxes = TAMIS_ARRAY(inputs->boxes, TAMIS_F32, CANDIDATES, 4);
    const tamis_array values = TAMIS_ARRAY(wanted.values, TAMIS_F32, BEST);
    const tamis_array indices = TAMIS_ARRAY(wanted.indices, TAMIS_I32, BEST);
    const tamis_array best_boxes = TAMIS_ARRAY(wanted.boxes, TAMIS_F32, BEST, 4);
    CHECK(tamis_topk(host, &top, &scores, &values, &indices));
    CHECK(tamis_gather(host, &rows, &boxes, &indices, &best_boxes));
    const void *bits = got;
    require(memcmp(bits, (const void *)&wanted, sizeof wanted) == 0,
            "comparing a frame with the host's");
}

static tamis_device *open_host(void)
{
    const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = "host");
    tamis_device *host;
    CHECK(tamis_device_open(&desc, &host));
    return host;
}

#endif
