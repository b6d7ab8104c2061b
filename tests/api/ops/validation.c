// A line for each rule: what breaks it, and words that its message must have.
#include "tests/support/support.h"

#define L(dtype, ...) ((tamis_layout)TAMIS_LAYOUT(TAMIS_##dtype, __VA_ARGS__))
#define SCALAR(dtype) ((tamis_layout)TAMIS_SCALAR_LAYOUT(TAMIS_##dtype))
#define NONE ((tamis_layout){0})
#define DESC(type, ...) (&(const tamis_##type##_desc)TAMIS_DESC(tamis_##type##_desc, __VA_ARGS__))

static tamis_layout outputs[MAX_CASE_TENSORS];

static tamis_status infer(tamis_op op, const void *desc, tamis_layout a, tamis_layout b,
                          tamis_layout c)
{
    return tamis_infer(op, desc, (tamis_layout[]){a, b, c}, 3, outputs, MAX_CASE_TENSORS);
}

#define MAX_POOL(x, ...) infer(TAMIS_OP_MAX_POOL, DESC(pool, __VA_ARGS__), x, NONE, NONE)
#define AVG_POOL(x, ...) infer(TAMIS_OP_AVG_POOL, DESC(pool, __VA_ARGS__), x, NONE, NONE)
#define TOPK(x, ...) infer(TAMIS_OP_TOPK, DESC(topk, __VA_ARGS__), x, NONE, NONE)
#define NMS(boxes, scores, groups, ...) \
    infer(TAMIS_OP_NMS, DESC(nms, __VA_ARGS__), boxes, scores, groups)
#define GATHER(op, x, indices, ...) \
    infer(TAMIS_OP_##op, DESC(gather, __VA_ARGS__), x, indices, NONE)
#define EXPECT_OUTPUT(index, wanted) \
    cr_expect_eq(strcmp(layout_text(&outputs[index]).text, wanted), 0)

Test(validation, layouts)
{
    EXPECT_INVALID(TOPK(((tamis_layout){99, 1, {4}}), .k = 1), "x has dtype 99");
    EXPECT_INVALID(TOPK(((tamis_layout){TAMIS_F32, 9}), .k = 1), "x has rank 9");
    EXPECT_INVALID(TOPK(L(F32, 2, -1), .k = 1), "[2, -1], but no size may be negative");
    EXPECT_INVALID(TOPK(((tamis_layout){TAMIS_F32, 1, {4}, {-1}, 1}), .k = 1),
                   "no stride may be negative");
    EXPECT_INVALID(TOPK(((tamis_layout){TAMIS_F32, 1, {4}, {2}, 0}), .k = 1),
                   "TAMIS_LAYOUT_STRIDED");
    EXPECT_INVALID(TOPK(((tamis_layout){TAMIS_F32, 1, {4}, {1}, 2}), .k = 1),
                   "unknown layout flags");
    EXPECT_INVALID(TOPK(L(F32, INT64_MAX, INT64_MAX), .k = 1), "more than 2^56 elements");
    EXPECT_INVALID(TOPK(((tamis_layout){TAMIS_F32, 1, {4}, {INT64_MAX}, 1}), .k = 1),
                   "more than 2^56 bytes");
}

Test(validation, lists_of_tensors)
{
    const tamis_topk_desc *top = DESC(topk, .k = 1);
    const tamis_layout x = L(F32, 4);
    EXPECT_INVALID(infer(0, top, x, NONE, NONE), "not an operation");
    EXPECT_INVALID(infer(TAMIS_OP_TOPK, NULL, x, NONE, NONE), "description is NULL");
    EXPECT_INVALID(infer(TAMIS_OP_TOPK, top, NONE, NONE, NONE), "input x is missing");
    EXPECT_INVALID(infer(TAMIS_OP_MAX_POOL, DESC(pool, 0), x, NONE, x), "no such input");
    EXPECT_INVALID(tamis_infer(TAMIS_OP_TOPK, top, NULL, 1, outputs, 2), "NULL");
    EXPECT_INVALID(tamis_infer(TAMIS_OP_TOPK, top, &x, 1, outputs, 1), "leaves out indices");
}

Test(validation, pooling)
{
    const tamis_layout x = L(F32, 2, 3, 5, 6);
    const tamis_list two = TAMIS_LIST(2, 2);
    ASSERT_OK(MAX_POOL(x, .kernel = two, .strides = two, .ceil_mode = 1, .indices = 1,
                       .index_dtype = TAMIS_I64));
    EXPECT_OUTPUT(0, "f32 [2, 3, 3, 3]");
    EXPECT_OUTPUT(1, "i64 [2, 3, 3, 3]");
    ASSERT_OK(
        AVG_POOL(L(F16, 0, 5, 3), .layout = TAMIS_CHANNELS_LAST, .output_size = TAMIS_LIST(9)));
    EXPECT_OUTPUT(0, "f16 [0, 9, 3]");
    cr_expect_eq(outputs[1].dtype, TAMIS_NONE);

    EXPECT_INVALID(MAX_POOL(L(F32, 5, 6), .kernel = two), "max_pool: x has shape [5, 6]");
    EXPECT_INVALID(MAX_POOL(L(F32, 1, 1, 1, 1, 1, 1), .kernel = two), "1 to 3 spatial axes");
    EXPECT_INVALID(MAX_POOL(L(F32, 1, 1, 0, 6), .output_size = two), "may not be empty");
    EXPECT_INVALID(AVG_POOL(L(I32, 2, 3, 5, 6), .kernel = two), "one of: f32 f16 bf16");
    EXPECT_INVALID(MAX_POOL(x, .layout = 2, .kernel = two), "layout is 2");
    EXPECT_INVALID(MAX_POOL(x, .strides = two), "kernel is missing");
    EXPECT_INVALID(MAX_POOL(x, .kernel = TAMIS_LIST(2)), "kernel has 1 entries, but x has 2");
    EXPECT_INVALID(MAX_POOL(x, .kernel = TAMIS_LIST(2, 0)), "kernel is [2, 0]");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .strides = TAMIS_LIST(0, 1)), "strides is [0, 1]");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .dilations = TAMIS_LIST(1, 0)),
                   "dilations is [1, 0]");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .pads_begin = TAMIS_LIST(-1, 0)),
                   "pads_begin is [-1, 0]");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .pads_end = TAMIS_LIST(0, INT64_MAX)), "pads_end is");
    EXPECT_INVALID(MAX_POOL(x, .output_size = TAMIS_LIST(1, 0)), "output_size is [1, 0]");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .padding = 4), "padding is 4");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .pads_end = two, .padding = TAMIS_PADDING_VALID),
                   "not explicit");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .output_size = two), "excludes kernel");
    EXPECT_INVALID(MAX_POOL(x, .output_size = two, .ceil_mode = 1), "excludes");
    EXPECT_INVALID(MAX_POOL(x, .kernel = TAMIS_LIST(6, 2)), "spans 6 cells on spatial axis 0");
    EXPECT_INVALID(
        MAX_POOL(x, .kernel = TAMIS_LIST(1 << 30, 1), .dilations = TAMIS_LIST(1 << 30, 1)),
        "wider than 2^56");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .count_include_pad = 1), "avg_pool only");
    EXPECT_INVALID(AVG_POOL(x, .kernel = two, .indices = 1), "max_pool only");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .indices = 4), "indices is 4");
    EXPECT_INVALID(MAX_POOL(x, .kernel = two, .index_dtype = TAMIS_U32),
                   "index_dtype is 8, but must be one of: 0 (the default), 7 (i32), 9 (i64)");
    ASSERT_OK(MAX_POOL(L(U8, 2, 1, 65536, 32768), .kernel = two, .indices = TAMIS_INDICES_IMAGE));
    EXPECT_INVALID(
        MAX_POOL(L(U8, 2, 1, 65536, 32768), .kernel = two, .indices = TAMIS_INDICES_TENSOR),
        "ask for i64");
}

Test(validation, topk)
{
    const tamis_layout x = L(BF16, 2, 3);
    ASSERT_OK(TOPK(x, .k = 0, .axis = TAMIS_SET(-2)));
    EXPECT_OUTPUT(0, "bf16 [0, 3]");
    EXPECT_OUTPUT(1, "i32 [0, 3]");

    EXPECT_INVALID(TOPK(x, .k = 5), "topk: k is 5, but axis 1 of x has 3 elements");
    EXPECT_INVALID(TOPK(x, .k = -1), "k is -1, but must be at least 0");
    EXPECT_INVALID(TOPK(SCALAR(F32), .k = 1), "of rank 0");
    EXPECT_INVALID(TOPK(x, .axis = TAMIS_SET(2)), "axis is 2");
    EXPECT_INVALID(TOPK(x, .axis = TAMIS_SET(-3)), "axis is -3");
    EXPECT_INVALID(TOPK(x, .axis.value = 1), "not marked as set");
    EXPECT_INVALID(TOPK(x, .partitions.value = 2), "not marked as set");
    EXPECT_INVALID(TOPK(x, .partitions = TAMIS_SET(0)), "partitions is 0");
    EXPECT_INVALID(TOPK(x, .order = 2), "order is 2");
    EXPECT_INVALID(TOPK(x, .first_index = -1), "first_index is -1");
    EXPECT_INVALID(TOPK(x, .index_dtype = TAMIS_F32), "index_dtype is 1");
    ASSERT_OK(TOPK(x, .first_index = INT32_MAX - 2));
    EXPECT_INVALID(TOPK(x, .first_index = INT32_MAX - 1), "ask for i64");
}

Test(validation, nms)
{
    const tamis_layout boxes = L(F16, 5, 4), scores = L(F32, 5);
    ASSERT_OK(NMS(boxes, scores, NONE, .iou_threshold = 1));
    EXPECT_OUTPUT(0, "i32 [5]");
    EXPECT_OUTPUT(1, "i32 []");
    ASSERT_OK(NMS(L(F32, 2, 5, 4), L(F32, 2, 5), L(I64, 2, 5), .max_output = TAMIS_SET(9),
                  .index_dtype = TAMIS_I64));
    EXPECT_OUTPUT(0, "i64 [2, 9]");
    EXPECT_OUTPUT(1, "i32 [2]");

    EXPECT_INVALID(NMS(boxes, scores, NONE, .iou_threshold = 1.5f), "iou_threshold is 1.5");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .iou_threshold = -0.5f), "must be 0 to 1");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .iou_threshold = NAN), "iou_threshold is NaN");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .score_threshold = TAMIS_SET(NAN)), "is NaN");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .score_threshold.value = 1), "not marked as set");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .max_output.value = 1), "not marked as set");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .max_output = TAMIS_SET(-1)), "max_output is -1");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .box_format = 4), "box_format is 4");
    EXPECT_INVALID(NMS(L(I32, 5, 4), scores, NONE, 0), "boxes is i32");
    EXPECT_INVALID(NMS(boxes, L(I64, 5), NONE, 0), "scores is i64");
    EXPECT_INVALID(NMS(boxes, scores, NONE, .iou_threshold = 0.5f, .iou_threshold_f64 = 0.7),
                   "give one, or the same number in both");
    EXPECT_INVALID(NMS(boxes, scores, L(U8, 5), 0), "groups is u8");
    EXPECT_INVALID(NMS(L(F32, 5, 5), scores, NONE, 0), "boxes has shape [5, 5]");
    EXPECT_INVALID(NMS(L(F32, 4), scores, NONE, 0), "boxes has shape [4]");
    EXPECT_INVALID(NMS(boxes, L(F32, 6), NONE, 0), "scores has shape [6], but boxes needs [5]");
    EXPECT_INVALID(NMS(boxes, L(F32, 1, 5), NONE, 0), "scores has shape [1, 5]");
    EXPECT_INVALID(NMS(boxes, scores, L(I32, 4), 0), "groups has shape [4]");
}

Test(validation, gather)
{
    const tamis_layout x = L(U8, 2, 3, 4), indices = L(I32, 2, 5);
    ASSERT_OK(GATHER(GATHER, x, indices, .axis = -1, .batch_dims = 1));
    EXPECT_OUTPUT(0, "u8 [2, 3, 5]");
    ASSERT_OK(GATHER(GATHER, L(F32, 0), L(I32, 0), 0));

    EXPECT_INVALID(GATHER(GATHER, x, L(F32, 2), 0), "indices is f32");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .axis = 3), "axis is 3");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .axis = 0, .batch_dims = 1), "batch_dims is 1");
    EXPECT_INVALID(GATHER(GATHER, x, SCALAR(I32), .axis = 2, .batch_dims = 1), "batch_dims is 1");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .batch_dims = -1), "batch_dims is -1");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .axis = 2, .batch_dims = 2), "batch axis 1 of x");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .wrap_negative = 4), "wrap_negative is 4");
    EXPECT_INVALID(GATHER(GATHER, x, indices, .out_of_range = 4), "out_of_range is 4");
    EXPECT_INVALID(GATHER(GATHER, L(F32, 0), indices, 0), "length 0");
    EXPECT_INVALID(GATHER(GATHER, x, L(I32, 1, 1, 1, 1, 1, 1, 1), 0), "y would have rank 9");

    EXPECT_INVALID(GATHER(GATHER_ELEMENTS, x, indices, 0), "must have the rank of x");
    EXPECT_INVALID(GATHER(GATHER_ELEMENTS, x, L(I32, 9, 4, 4), 0),
                   "larger than x [2, 3, 4] on axis 1");
    EXPECT_INVALID(GATHER(GATHER_ELEMENTS, x, L(I32, 2, 3, 4), .batch_dims = 1), "has none");

    EXPECT_INVALID(GATHER(GATHER_ND, x, SCALAR(I32), 0), "neither may be a scalar");
    EXPECT_INVALID(GATHER(GATHER_ND, x, indices, 0),
                   "last size of indices is 5, but must be 1 to 3");
    EXPECT_INVALID(GATHER(GATHER_ND, x, L(I32, 2, 0), 0), "last size of indices is 0");
    EXPECT_INVALID(GATHER(GATHER_ND, x, L(I32, 2, 1), .batch_dims = 2), "batch_dims is 2");
    EXPECT_INVALID(GATHER(GATHER_ND, x, L(I32, 3, 1), .batch_dims = 1), "batch axis 0 of x");
    EXPECT_INVALID(GATHER(GATHER_ND, x, L(I32, 2, 1), .axis = 1), "has none");
}

static const tamis_gather_slices_desc good_slices =
    TAMIS_DESC(tamis_gather_slices_desc, .index_vector_dim = 2, .offset_dims = TAMIS_LIST(1, 3),
               .collapsed_slice_dims = TAMIS_LIST(1), .start_index_map = TAMIS_LIST(3, 1),
               .slice_sizes = TAMIS_LIST(1, 1, 4, 2), .operand_batching_dims = TAMIS_LIST(0),
               .start_indices_batching_dims = TAMIS_LIST(1));

// good_slices with one of its lists replaced.
#define SLICES_WITH(field, ...) \
    infer_slices(offsetof(tamis_gather_slices_desc, field), (tamis_list)__VA_ARGS__, 2)

static tamis_status infer_slices(size_t offset, tamis_list list, int32_t index_vector_dim)
{
    tamis_gather_slices_desc desc = good_slices;
    memcpy((char *)&desc + offset, &list, sizeof list);
    desc.index_vector_dim = index_vector_dim;
    return infer(TAMIS_OP_GATHER_SLICES, &desc, L(F32, 2, 3, 4, 5), L(I64, 7, 2, 2), NONE);
}

Test(validation, gather_slices)
{
    ASSERT_OK(SLICES_WITH(offset_dims, TAMIS_LIST(1, 3)));
    EXPECT_OUTPUT(0, "f32 [7, 4, 2, 2]");

    EXPECT_INVALID(SLICES_WITH(offset_dims, TAMIS_LIST(3, 1)), "not in ascending order");
    EXPECT_INVALID(SLICES_WITH(offset_dims, TAMIS_LIST(1, 4)), "axis 4 is out of range");
    EXPECT_INVALID(SLICES_WITH(offset_dims, TAMIS_LIST(1)),
                   "offset_dims has 1 entries, but must have 2");
    EXPECT_INVALID(SLICES_WITH(collapsed_slice_dims, TAMIS_LIST(0)), "used twice");
    EXPECT_INVALID(SLICES_WITH(collapsed_slice_dims, TAMIS_LIST(-1)), "axis -1 is out of range");
    EXPECT_INVALID(SLICES_WITH(collapsed_slice_dims, {9, {0}}), "has 9 entries");
    EXPECT_INVALID(SLICES_WITH(start_index_map, TAMIS_LIST(3, 3)), "used twice");
    EXPECT_INVALID(SLICES_WITH(start_index_map, TAMIS_LIST(3, 0)), "used twice");
    EXPECT_INVALID(SLICES_WITH(start_index_map, TAMIS_LIST(3)), "component of an index vector");
    EXPECT_INVALID(SLICES_WITH(slice_sizes, TAMIS_LIST(1, 1, 4)), "one for each axis of x");
    EXPECT_INVALID(SLICES_WITH(slice_sizes, TAMIS_LIST(1, 1, 5, 2)), "must be 0 to 4");
    EXPECT_INVALID(SLICES_WITH(slice_sizes, TAMIS_LIST(1, 2, 4, 2)), "must be 0 to 1");
    EXPECT_INVALID(SLICES_WITH(slice_sizes, TAMIS_LIST(2, 1, 4, 2)), "must be 0 to 1");
    EXPECT_INVALID(SLICES_WITH(slice_sizes, TAMIS_LIST(1, 0, 4, 2)), "length 0");
    EXPECT_INVALID(SLICES_WITH(start_indices_batching_dims, TAMIS_LIST(2)), "used twice");
    EXPECT_INVALID(SLICES_WITH(start_indices_batching_dims, TAMIS_LIST(0)), "batch axis 0 of x");
    EXPECT_INVALID(SLICES_WITH(start_indices_batching_dims, {0, {0}}),
                   "one for each of operand_batching_dims");
    EXPECT_INVALID(
        infer_slices(offsetof(tamis_gather_slices_desc, offset_dims), good_slices.offset_dims, 4),
        "index_vector_dim is 4");
}

static tamis_status infer_head(const tamis_multiclass_nms_desc *desc, int input,
                               tamis_layout layout)
{
    tamis_layout inputs[6] = {L(F32, 2, 9, 4), L(F16, 2, 9, 3)};
    inputs[input] = layout;
    return tamis_infer(TAMIS_OP_MULTICLASS_NMS, desc, inputs, 6, outputs, MAX_CASE_TENSORS);
}

#define HEAD_WITH(input, layout, ...) \
    infer_head(DESC(multiclass_nms, .max_output = TAMIS_SET(5), __VA_ARGS__), input, layout)
#define HEAD(...) HEAD_WITH(2, NONE, __VA_ARGS__)

Test(validation, multiclass_nms)
{
    ASSERT_OK(HEAD_WITH(0, L(F32, 2, 9, 3, 5), .box_format = TAMIS_BOX_ROTATED));
    EXPECT_OUTPUT(4, "f32 [2, 5, 5]");
    EXPECT_INVALID(infer_head(DESC(multiclass_nms, .logits = 1), 2, NONE), "max_output is missing");
    EXPECT_INVALID(HEAD_WITH(0, L(F32, 2, 8, 4), .logits = 0),
                   "boxes has shape [2, 8, 4], but scores needs [2, 9, 4]");
    EXPECT_INVALID(HEAD_WITH(1, L(F32, 9, 3), .logits = 0), "must be [B, N, C]");
    EXPECT_INVALID(HEAD_WITH(2, L(F32, 2, 9, 1), .logits = 0), "objectness has shape");
    EXPECT_INVALID(HEAD_WITH(3, L(I64, 2), .logits = 0), "valid_count is i64");
    EXPECT_INVALID(HEAD_WITH(4, L(F32, 3, 2), .logits = 0), "thresholds has shape");
    EXPECT_INVALID(HEAD_WITH(4, L(F32, 2), .iou_threshold = 0.5f), "excludes iou_threshold");
    EXPECT_INVALID(HEAD_WITH(5, L(F32, 8, 4), .logits = 0), "anchors has shape");
    EXPECT_INVALID(HEAD_WITH(1, L(U8, 2, 9, 3), .logits = 0),
                   "scores_scale is missing: give the model");
    EXPECT_INVALID(HEAD_WITH(1, L(I8, 2, 9, 3), .scores_quantization = {1, 128}),
                   "must be -128 to 127");
    EXPECT_INVALID(HEAD(.boxes_quantization = {1}), "boxes has a scale or a zero point");
    EXPECT_INVALID(HEAD(.background_class = TAMIS_SET(3)), "background_class is 3");
    EXPECT_INVALID(HEAD(.max_candidates = TAMIS_SET(-1)), "max_candidates is -1");
    EXPECT_INVALID(HEAD(.max_per_class = {.value = 2}), "not marked as set");
    EXPECT_INVALID(HEAD(.candidates = 2), "candidates is 2");
    EXPECT_INVALID(HEAD(.size_variance = TAMIS_SET(1)), "the input anchors is not");
    EXPECT_INVALID(HEAD(.clip_width = TAMIS_SET(INFINITY)), "clip_width is inf");
    EXPECT_INVALID(HEAD(.soft = TAMIS_SOFT_GAUSSIAN), "sigma is 0");
    EXPECT_INVALID(HEAD(.sigma = 1), "soft is not gaussian");
}

Test(validation, counts_and_peaks)
{
    EXPECT_INVALID(TOPK(L(F32, 4), .threshold = TAMIS_SET(NAN)), "threshold is NaN");
    EXPECT_INVALID(TOPK(L(F32, 4), .divisor = TAMIS_SET(0)), "divisor is 0");
    EXPECT_INVALID(infer(TAMIS_OP_TOPK, DESC(topk, .k = 1), L(F32, 3, 4), L(I32, 4), NONE),
                   "x needs [3]");
    EXPECT_INVALID(infer(TAMIS_OP_LOCAL_PEAKS, DESC(local_peaks, .kernel = TAMIS_LIST(3, 2)),
                         L(F32, 1, 1, 4, 4), NONE, NONE),
                   "must be odd");
}

// As a program built against the first release passes them.
Test(validation, descriptions_without_the_later_fields)
{
    tamis_topk_desc top = {offsetof(tamis_topk_desc, threshold), .k = 1, .divisor = TAMIS_SET(0)};
    ASSERT_OK(infer(TAMIS_OP_TOPK, &top, L(F32, 4), NONE, NONE));
    tamis_nms_desc nms = {offsetof(tamis_nms_desc, soft), .soft = 99};
    ASSERT_OK(infer(TAMIS_OP_NMS, &nms, L(F32, 3, 4), L(F32, 3), NONE));
    cr_expect_eq(outputs[2].dtype, TAMIS_NONE);
}
