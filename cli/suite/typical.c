#include "cli/suite/typical.h"

#include "cli/suite/random.h"

#include <stdio.h>

// The first input's shape, and up to two numbers whose meaning depends on the operation.
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that rows read
                 // best
    const char *name;
    tamis_op op;
    tamis_list shape;
    int64_t first, second;
    bool is_turned; // channels last, or the middle axis
} Typical;

static const Typical typicals[] = {
    {"stem", TAMIS_OP_MAX_POOL, TAMIS_LIST(4, 64, 112, 112), 3, 2},
    {"stem_channels_last", TAMIS_OP_MAX_POOL, TAMIS_LIST(4, 112, 112, 64), 3, 2, true},
    {"halving", TAMIS_OP_MAX_POOL, TAMIS_LIST(4, 64, 112, 112), 2, 2},
    {"halving_channels_last", TAMIS_OP_MAX_POOL, TAMIS_LIST(4, 112, 112, 64), 2, 2, true},
    {"pyramid", TAMIS_OP_MAX_POOL, TAMIS_LIST(8, 256, 20, 20), 5, 1},
    {"smoothing", TAMIS_OP_AVG_POOL, TAMIS_LIST(8, 192, 35, 35), 3, 1},
    {"global", TAMIS_OP_AVG_POOL, TAMIS_LIST(16, 2048, 7, 7)},
    {"global_channels_last", TAMIS_OP_AVG_POOL, TAMIS_LIST(16, 7, 7, 2048), .is_turned = true},
    {"token", TAMIS_OP_TOPK, TAMIS_LIST(1, 150000), 50},
    {"search", TAMIS_OP_TOPK, TAMIS_LIST(1, 1 << 22), 100},
    {"experts", TAMIS_OP_TOPK, TAMIS_LIST(4096, 256), 8},
    {"classes", TAMIS_OP_TOPK, TAMIS_LIST(1024, 1000), 5},
    {"proposals", TAMIS_OP_TOPK, TAMIS_LIST(8, 200000), 2000},
    {"argmax", TAMIS_OP_TOPK, TAMIS_LIST(4, 80, 8400), 1, .is_turned = true},
    {"few", TAMIS_OP_NMS, TAMIS_LIST(1000), 1000},
    {"many", TAMIS_OP_NMS, TAMIS_LIST(8000), 8000},
    {"capped", TAMIS_OP_NMS, TAMIS_LIST(8000), 300},
    {"detector", TAMIS_OP_MULTICLASS_NMS, TAMIS_LIST(1, 8400, 80), 300},
    {"embedding", TAMIS_OP_GATHER, TAMIS_LIST(8000, 768), 4096},
    {"boxes", TAMIS_OP_GATHER, TAMIS_LIST(500000, 4), 500000},
    {"columns", TAMIS_OP_GATHER, TAMIS_LIST(2048, 1024), 512, .is_turned = true},
};

static void describe_pooling(const Typical *typical, tamis_pool_desc *desc)
{
    desc->layout = typical->is_turned ? TAMIS_CHANNELS_LAST : TAMIS_CHANNELS_FIRST;
    if (typical->first == 0) {
        desc->output_size = (tamis_list)TAMIS_LIST(1, 1);
        return;
    }
    desc->kernel = (tamis_list)TAMIS_LIST(typical->first, typical->first);
    desc->strides = (tamis_list)TAMIS_LIST(typical->second, typical->second);
    desc->padding = TAMIS_PADDING_SAME_UPPER;
}

static void add_boxes(Random *random, const Typical *typical, Case *c)
{
    bool is_multiclass = c->op == TAMIS_OP_MULTICLASS_NMS;
    const tamis_optional_int most = TAMIS_SET(typical->first);
    tamis_array boxes = clustered_boxes(random, typical->shape.at[is_multiclass]);
    if (is_multiclass) {
        boxes.layout = (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, typical->shape.at[1], 4);
        c->desc.multiclass =
            (tamis_multiclass_nms_desc)TAMIS_DESC(tamis_multiclass_nms_desc, 0.7f, TAMIS_SET(3),
                                                  most, .candidates = TAMIS_CANDIDATES_BEST);
    } else {
        c->desc.nms = (tamis_nms_desc)TAMIS_DESC(tamis_nms_desc, 0.5f, .max_output = most);
    }
    c->inputs[1] = c->inputs[0];
    case_set_input(c, 0, boxes);
}

static void add_indices(Random *random, const Typical *typical, Case *c)
{
    c->desc.gather.axis = typical->is_turned;
    tamis_array indices = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I64, typical->first));
    for (int64_t i = 0; i < typical->first; i++)
        ((int64_t *)indices.data)[i] =
            random_between(random, 0, typical->shape.at[typical->is_turned] - 1);
    case_set_input(c, 1, indices);
}

bool typical_case(int number, Case *c)
{
    if (number >= COUNT_OF(typicals))
        return false;
    const Typical *typical = &typicals[number];
    memset(c, 0, sizeof *c);
    c->op = typical->op;
    c->desc.struct_size = op_syntax_named(tamis_op_name(c->op))->desc_size;
    snprintf(c->name, sizeof c->name, "%s.%s", tamis_op_name(c->op), typical->name);
    Random random = {1};
    tamis_layout layout = {TAMIS_F32, (int32_t)typical->shape.count};
    memcpy(layout.shape, typical->shape.at, sizeof layout.shape);
    case_set_input(c, 0, random_array(&random, layout, VALUES_NORMAL));

    if (c->op == TAMIS_OP_TOPK) {
        c->desc.topk.k = typical->first;
        c->desc.topk.axis = (tamis_optional_int)TAMIS_SET(typical->is_turned ? 1 : -1);
    } else if (c->op == TAMIS_OP_GATHER) {
        add_indices(&random, typical, c);
    } else if (c->op == TAMIS_OP_NMS || c->op == TAMIS_OP_MULTICLASS_NMS) {
        add_boxes(&random, typical, c);
    } else {
        describe_pooling(typical, &c->desc.pool);
    }
    return true;
}
