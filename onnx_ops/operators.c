// The operators that are one call of the library.
#include "onnx_ops/node.h"

static Fault compute(const Node *node, const Description *desc, Context *context,
                     const tamis_array *inputs, size_t input_count)
{
    enum { MOST_INPUTS = 3, MOST_OUTPUTS = 2 };
    tamis_layout from[MOST_INPUTS], to[MOST_OUTPUTS];
    tamis_array outputs[MOST_OUTPUTS] = {0};
    for (size_t i = 0; i < input_count; i++)
        from[i] = inputs[i].layout;
    PASS_ON(fault_of(tamis_infer(node->op, desc, from, input_count, to, MOST_OUTPUTS)));
    for (size_t i = 0; i < MOST_OUTPUTS && to[i].dtype != TAMIS_NONE; i++) {
        outputs[i].layout = to[i];
        PASS_ON(make_output(context, i, &outputs[i]));
    }
    return fault_of(
        tamis_compute(node->device, node->op, desc, inputs, input_count, outputs, MOST_OUTPUTS));
}

static Fault run_pool(const Node *node, Context *context, const tamis_array *inputs)
{
    Description desc = node->desc;
    size_t outputs;
    PASS_ON(runtime.KernelContext_GetOutputCount(context, &outputs));
    if (outputs > 1) {
        desc.pool.indices = TAMIS_INDICES_TENSOR;
        desc.pool.index_dtype = TAMIS_I64;
    } else {
        desc.pool.column_major = 0;
    }
    return compute(node, &desc, context, inputs, 1);
}

static void describe_pool(Node *node, const NodeInfo *info, tamis_op op)
{
    tamis_pool_desc *desc = &node->desc.pool;
    *desc = (tamis_pool_desc)TAMIS_DESC(
        tamis_pool_desc, .kernel = list_attribute(info, "kernel_shape"),
        .strides = list_attribute(info, "strides"), .dilations = list_attribute(info, "dilations"),
        .ceil_mode = integer_attribute(info, "ceil_mode", 0) != 0,
        .count_include_pad = integer_attribute(info, "count_include_pad", 0) != 0,
        .column_major = integer_attribute(info, "storage_order", 0) != 0);
    desc->padding = attribute_is(info, "auto_pad", "SAME_UPPER")   ? TAMIS_PADDING_SAME_UPPER
                    : attribute_is(info, "auto_pad", "SAME_LOWER") ? TAMIS_PADDING_SAME_LOWER
                    : attribute_is(info, "auto_pad", "VALID")      ? TAMIS_PADDING_VALID
                                                                   : TAMIS_PADDING_EXPLICIT;
    const tamis_list pads = list_attribute(info, "pads");
    for (int64_t axis = 0, axes = pads.count / 2;
         axis < axes && desc->padding == TAMIS_PADDING_EXPLICIT; axis++) {
        desc->pads_begin.at[desc->pads_begin.count++] = pads.at[axis];
        desc->pads_end.at[desc->pads_end.count++] = pads.at[axes + axis];
    }
    node->op = op;
    node->run = run_pool;
}

void describe_max_pool(Node *node, const NodeInfo *info)
{
    describe_pool(node, info, TAMIS_OP_MAX_POOL);
}

void describe_average_pool(Node *node, const NodeInfo *info)
{
    describe_pool(node, info, TAMIS_OP_AVG_POOL);
}

static Fault run_top_k(const Node *node, Context *context, const tamis_array *inputs)
{
    Description desc = node->desc;
    PASS_ON(read_scalar(&inputs[1], "K", &desc.topk.k, sizeof desc.topk.k));
    return compute(node, &desc, context, inputs, 1);
}

void describe_top_k(Node *node, const NodeInfo *info)
{
    node->desc.topk =
        (tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .index_dtype = TAMIS_I64,
                                    .axis = TAMIS_SET(integer_attribute(info, "axis", -1)),
                                    .smallest = !integer_attribute(info, "largest", 1));
    node->op = TAMIS_OP_TOPK;
    node->run = run_top_k;
}

// The library takes a stray index for padding, but here it is a mistake.
static Fault run_roi_align(const Node *node, Context *context, const tamis_array *inputs)
{
    const int64_t *images = inputs[2].data;
    for (int64_t i = 0; inputs[2].layout.rank == 1 && i < inputs[2].layout.shape[0]; i++) {
        if (images[i] < 0 || images[i] >= inputs[0].layout.shape[0])
            return runtime.CreateStatus(FAULT_INVALID_ARGUMENT, "a batch index is out of range");
    }
    return compute(node, &node->desc, context, inputs, 3);
}

void describe_roi_align(Node *node, const NodeInfo *info)
{
    node->desc.roi = (tamis_roi_align_desc)TAMIS_DESC(
        tamis_roi_align_desc,
        .output_size = TAMIS_LIST(integer_attribute(info, "output_height", 1),
                                  integer_attribute(info, "output_width", 1)),
        .spatial_scale = TAMIS_SET(float_attribute(info, "spatial_scale", 1)),
        .sampling_ratio = (int32_t)integer_attribute(info, "sampling_ratio", 0),
        .aligned = !attribute_is(info, "coordinate_transformation_mode", "output_half_pixel"));
    node->op = TAMIS_OP_ROI_ALIGN;
    node->run = run_roi_align;
}

static Fault run_gather(const Node *node, Context *context, const tamis_array *inputs)
{
    return compute(node, &node->desc, context, inputs, 2);
}

static void describe_any_gather(Node *node, const NodeInfo *info, tamis_op op)
{
    node->desc.gather = (tamis_gather_desc)TAMIS_DESC(
        tamis_gather_desc, .axis = (int32_t)integer_attribute(info, "axis", 0),
        .batch_dims = (int32_t)integer_attribute(info, "batch_dims", 0));
    node->op = op;
    node->run = run_gather;
}

void describe_gather(Node *node, const NodeInfo *info)
{
    describe_any_gather(node, info, TAMIS_OP_GATHER);
}

void describe_gather_elements(Node *node, const NodeInfo *info)
{
    describe_any_gather(node, info, TAMIS_OP_GATHER_ELEMENTS);
}

void describe_gather_nd(Node *node, const NodeInfo *info)
{
    describe_any_gather(node, info, TAMIS_OP_GATHER_ND);
}
