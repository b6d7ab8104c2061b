#include "conformance/suite/typical.h"

#include "conformance/suite/random.h"

#include <stdio.h>

typedef struct Typical Typical;

// Completes a case whose first input has the shape, with normal values.
typedef void Complete(Random *random, const Typical *typical, Case *c);

struct Typical { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that reads best
    const char *name;
    tamis_op op;
    Complete *complete;
    tamis_list shape;
    int64_t window, stride; // none is global pooling
    int32_t layout, axis;
    int64_t count; // to select, keep or pick
};

static void pooling(Random *random, const Typical *typical, Case *c)
{
    (void)random;
    tamis_pool_desc *desc = &c->desc.pool;
    desc->layout = typical->layout;
    if (typical->window == 0) {
        desc->output_size = (tamis_list)TAMIS_LIST(1, 1);
        return;
    }
    desc->kernel = (tamis_list)TAMIS_LIST(typical->window, typical->window);
    desc->strides = (tamis_list)TAMIS_LIST(typical->stride, typical->stride);
    desc->padding = TAMIS_PADDING_SAME_UPPER;
}

static void selecting(Random *random, const Typical *typical, Case *c)
{
    (void)random;
    c->desc.topk.k = typical->count;
    c->desc.topk.axis = (tamis_optional_int)TAMIS_SET(1);
}

static void suppressing(Random *random, const Typical *typical, Case *c)
{
    c->desc.nms.iou_threshold = 0.5f;
    c->desc.nms.max_output = (tamis_optional_int)TAMIS_SET(typical->count);
    c->inputs[1] = c->inputs[0];
    case_set_input(c, 0, clustered_boxes(random, typical->shape.at[0]));
}

static void detecting(Random *random, const Typical *typical, Case *c)
{
    c->desc.multiclass = (tamis_multiclass_nms_desc)TAMIS_DESC(
        tamis_multiclass_nms_desc, .iou_threshold = 0.7f, .score_threshold = TAMIS_SET(3),
        .max_output = TAMIS_SET(typical->count), .candidates = TAMIS_CANDIDATES_BEST);
    tamis_array boxes = clustered_boxes(random, typical->shape.at[1]);
    boxes.layout = (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, typical->shape.at[1], 4);
    c->inputs[1] = c->inputs[0];
    case_set_input(c, 0, boxes);
}

static void picking(Random *random, const Typical *typical, Case *c)
{
    c->desc.gather.axis = typical->axis;
    tamis_array indices = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I64, typical->count));
    for (int64_t i = 0; i < typical->count; i++)
        ((int64_t *)indices.data)[i] =
            random_between(random, 0, typical->shape.at[typical->axis] - 1);
    case_set_input(c, 1, indices);
}

static void cropping(Random *random, const Typical *typical, Case *c)
{
    c->desc.roi = (tamis_roi_align_desc)TAMIS_DESC(
        tamis_roi_align_desc, .output_size = TAMIS_LIST(typical->window, typical->window),
        .spatial_scale = TAMIS_SET(0.0625f), .sampling_ratio = 2);
    tamis_array images = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I32, typical->count));
    memset(images.data, 0, array_bytes(&images));
    case_set_input(c, 1, clustered_boxes(random, typical->count));
    case_set_input(c, 2, images);
}

static void sampling(Random *random, const Typical *typical, Case *c)
{
    c->desc.sample.top_p = (tamis_optional_float)TAMIS_SET(0.9f);
    if (typical->count > 0)
        c->desc.sample.k = (tamis_optional_int)TAMIS_SET(typical->count);
    tamis_array uniform = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1));
    *(float *)uniform.data = (float)random_unit(random);
    case_set_input(c, 1, uniform);
}

static const Typical typicals[] = {
    {"stem", TAMIS_OP_MAX_POOL, pooling, TAMIS_LIST(4, 64, 112, 112), .window = 3, .stride = 2},
    {"stem_channels_last", TAMIS_OP_MAX_POOL, pooling, TAMIS_LIST(4, 112, 112, 64), .window = 3,
     .stride = 2, .layout = TAMIS_CHANNELS_LAST},
    {"halving", TAMIS_OP_MAX_POOL, pooling, TAMIS_LIST(4, 64, 112, 112), .window = 2, .stride = 2},
    {"halving_channels_last", TAMIS_OP_MAX_POOL, pooling, TAMIS_LIST(4, 112, 112, 64), .window = 2,
     .stride = 2, .layout = TAMIS_CHANNELS_LAST},
    {"pyramid", TAMIS_OP_MAX_POOL, pooling, TAMIS_LIST(8, 256, 20, 20), .window = 5, .stride = 1},
    {"smoothing", TAMIS_OP_AVG_POOL, pooling, TAMIS_LIST(8, 192, 35, 35), .window = 3, .stride = 1},
    {"global", TAMIS_OP_AVG_POOL, pooling, TAMIS_LIST(16, 2048, 7, 7)},
    {"global_channels_last", TAMIS_OP_AVG_POOL, pooling, TAMIS_LIST(16, 7, 7, 2048),
     .layout = TAMIS_CHANNELS_LAST},
    {"token", TAMIS_OP_TOPK, selecting, TAMIS_LIST(1, 150000), .count = 50},
    {"search", TAMIS_OP_TOPK, selecting, TAMIS_LIST(1, 1 << 22), .count = 100},
    {"experts", TAMIS_OP_TOPK, selecting, TAMIS_LIST(4096, 256), .count = 8},
    {"classes", TAMIS_OP_TOPK, selecting, TAMIS_LIST(1024, 1000), .count = 5},
    {"proposals", TAMIS_OP_TOPK, selecting, TAMIS_LIST(8, 200000), .count = 2000},
    {"argmax", TAMIS_OP_TOPK, selecting, TAMIS_LIST(4, 80, 8400), .count = 1},
    {"few", TAMIS_OP_NMS, suppressing, TAMIS_LIST(1000), .count = 1000},
    {"many", TAMIS_OP_NMS, suppressing, TAMIS_LIST(8000), .count = 8000},
    {"capped", TAMIS_OP_NMS, suppressing, TAMIS_LIST(8000), .count = 300},
    {"detector", TAMIS_OP_MULTICLASS_NMS, detecting, TAMIS_LIST(1, 8400, 80), .count = 300},
    {"embedding", TAMIS_OP_GATHER, picking, TAMIS_LIST(8000, 768), .count = 4096},
    {"boxes", TAMIS_OP_GATHER, picking, TAMIS_LIST(500000, 4), .count = 500000},
    {"columns", TAMIS_OP_GATHER, picking, TAMIS_LIST(2048, 1024), .axis = 1, .count = 512},
    {"proposals", TAMIS_OP_ROI_ALIGN, cropping, TAMIS_LIST(1, 64, 64, 64), .window = 7,
     .count = 300},
    {"best", TAMIS_OP_SAMPLE, sampling, TAMIS_LIST(1, 150000), .count = 50},
    {"nucleus", TAMIS_OP_SAMPLE, sampling, TAMIS_LIST(1, 150000)},
};

bool typical_case(int number, Case *c)
{
    if (number >= COUNT_OF(typicals))
        return false;
    const Typical *typical = &typicals[number];
    memset(c, 0, sizeof *c);
    c->op = typical->op;
    c->desc = empty_description(c->op);
    snprintf(c->name, sizeof c->name, "%s.%s", tamis_op_name(c->op), typical->name);
    Random random = {1};
    tamis_layout layout = {TAMIS_F32, (int32_t)typical->shape.count};
    memcpy(layout.shape, typical->shape.at, sizeof layout.shape);
    case_set_input(c, 0, random_array(&random, layout, VALUES_NORMAL));
    typical->complete(&random, typical, c);
    return true;
}
