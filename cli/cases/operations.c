// The table of operations. A row gives one its case files, its command and its help.
#include "cli/cases/attributes.h"

#include <string.h>

typedef const char *const Choices[MAX_CHOICES];

static Choices layouts = {"channels_first", "channels_last"};
static Choices paddings = {"explicit", "valid", "same_upper", "same_lower"};
static Choices index_kinds = {"none", "plane", "image", "tensor"};
static Choices index_types = {[TAMIS_I32] = "i32", [TAMIS_I64] = "i64"};
static Choices orders = {"numeric", "total"};
static Choices box_formats = {"corners", "center", "xywh", "rotated"};
static Choices softenings = {"none", "linear", "gaussian"};
static Choices candidate_kinds = {"all", "best"};
static Choices policies = {NULL, "error", "clamp", "fill"};

// clang-format off
#define FIELD(member, field, kind, ...) \
    &(const Attribute){#field, KIND_##kind, offsetof(AnyDesc, member.field), __VA_ARGS__}
#define INDEX_TYPE(member) FIELD(member, index_dtype, CHOICE, "type of the indices (i32)", index_types)

#define POOL_FIELDS \
    FIELD(pool, kernel, SPATIAL_LIST, "window size on each spatial axis"), \
    FIELD(pool, strides, SPATIAL_LIST, "step between windows (1)"), \
    FIELD(pool, dilations, SPATIAL_LIST, "step between a window's cells (1)"), \
    FIELD(pool, padding, CHOICE, "kind of padding (explicit)", paddings), \
    FIELD(pool, pads_begin, SPATIAL_LIST, "explicit padding before each axis (0)"), \
    FIELD(pool, pads_end, SPATIAL_LIST, "explicit padding after each axis (0)"), \
    FIELD(pool, ceil_mode, FLAG, "round the output size up"), \
    FIELD(pool, output_size, SPATIAL_LIST, "adaptive pooling to this size; 1 is global pooling"), \
    FIELD(pool, layout, CHOICE, "where the channel axis is (channels_first)", layouts)

#define NMS_FIELDS(member) \
    FIELD(member, iou_threshold, FLOAT, "suppress where IoU is above this", .required = true, \
          .replaced_by = "thresholds"), \
    FIELD(member, score_threshold, OPTIONAL_FLOAT, "only scores above this take part (all)"), \
    FIELD(member, box_format, CHOICE, "what a box's numbers are (corners)", box_formats), \
    FIELD(member, iou_inclusive, FLAG, "suppress at the threshold too"), \
    FIELD(member, score_inclusive, FLAG, "a score at the threshold takes part too"), \
    FIELD(member, soft, CHOICE, "lower scores in place of suppressing (none)", softenings), \
    FIELD(member, sigma, FLOAT, "width of the gaussian"), \
    INDEX_TYPE(member)

#define QUANTIZATION(input) \
    &(const Attribute){#input "_scale", KIND_FLOAT, \
                       offsetof(AnyDesc, multiclass.input##_quantization.scale), \
                       "the step between values of i8 or u8 " #input}, \
    &(const Attribute){#input "_zero_point", KIND_INT32, \
                       offsetof(AnyDesc, multiclass.input##_quantization.zero_point), \
                       "the element that stands for 0 (0)"}

#define GATHER_AXIS FIELD(gather, axis, INT32, "axis of x to index (0)")
#define GATHER_BATCH FIELD(gather, batch_dims, INT32, "leading axes that x and indices share (0)")
#define GATHER_FIELDS \
    FIELD(gather, wrap_negative, WRAP, "count a negative index from the end (on)"), \
    FIELD(gather, out_of_range, CHOICE, "what a bad index does (error)", policies)

static const OpSyntax operations[] = {
    {TAMIS_OP_MAX_POOL, sizeof(tamis_pool_desc), 1, "the maximum of each window",
     "x.npy --kernel 3,3 --strides 2,2 --indices plane",
     {POOL_FIELDS,
      FIELD(pool, indices, CHOICE, "also give each winner's position within this (none)", index_kinds),
      FIELD(pool, column_major, FLAG, "positions count the first spatial axis fastest"),
      INDEX_TYPE(pool)}},
    {TAMIS_OP_AVG_POOL, sizeof(tamis_pool_desc), 1, "the average of each window",
     "x.npy --output-size 1,1",
     {POOL_FIELDS,
      FIELD(pool, count_include_pad, FLAG, "padding cells count in the divisor")}},
    {TAMIS_OP_TOPK, sizeof(tamis_topk_desc), 1, "the best k along an axis, in order",
     "scores.npy -k 5",
     {FIELD(topk, k, INT64, "how many to select", .required = true),
      FIELD(topk, axis, OPTIONAL_INT, "axis to select along (-1)"),
      &(const Attribute){"largest", KIND_NEGATED_FLAG, offsetof(AnyDesc, topk.smallest),
                         "the largest are the best (on)"},
      FIELD(topk, order, CHOICE, "how NaN and -0 compare (numeric)", orders),
      FIELD(topk, partitions, OPTIONAL_INT, "take the axis in this many pieces (1)"),
      FIELD(topk, first_index, INT64, "added to every index (0)"),
      FIELD(topk, threshold, OPTIONAL_FLOAT, "only better values take part, and are counted (all)"),
      FIELD(topk, divisor, OPTIONAL_INT, "also give each index divided by this, and the rest"),
      INDEX_TYPE(topk)}},
    {TAMIS_OP_NMS, sizeof(tamis_nms_desc), 2, "non-maximum suppression of boxes",
     "boxes.npy scores.npy --iou 0.3",
     {NMS_FIELDS(nms), FIELD(nms, max_output, OPTIONAL_INT, "keep at most so many (all)")}},
    {TAMIS_OP_MULTICLASS_NMS, sizeof(tamis_multiclass_nms_desc), 2, "a detector's detections",
     "head.npy --score 0.4",
     {NMS_FIELDS(multiclass),
      FIELD(multiclass, max_output, OPTIONAL_INT, "keep at most so many", .required = true),
      FIELD(multiclass, candidates, CHOICE, "which classes of a box take part (all)", candidate_kinds),
      FIELD(multiclass, background_class, OPTIONAL_INT, "leave this class out (none)"),
      FIELD(multiclass, class_agnostic, FLAG, "different classes suppress each other too"),
      FIELD(multiclass, max_candidates, OPTIONAL_INT, "only the best so many take part (all)"),
      FIELD(multiclass, max_per_class, OPTIONAL_INT, "keep at most so many of a class (all)"),
      FIELD(multiclass, logits, WIDE_FLAG, "scores and objectness come before their sigmoid"),
      QUANTIZATION(boxes), QUANTIZATION(scores), QUANTIZATION(objectness),
      FIELD(multiclass, center_variance, OPTIONAL_FLOAT, "scales offsets from an anchor's centre (1)"),
      FIELD(multiclass, size_variance, OPTIONAL_FLOAT, "scales logarithms of an anchor's size (1)"),
      FIELD(multiclass, clip_width, OPTIONAL_FLOAT, "clamp each x between 0 and this (none)"),
      FIELD(multiclass, clip_height, OPTIONAL_FLOAT, "clamp each y between 0 and this (none)")}},
    {TAMIS_OP_LOCAL_PEAKS, sizeof(tamis_local_peaks_desc), 1, "each cell that tops its window",
     "heatmap.npy --kernel 3",
     {FIELD(peaks, kernel, SPATIAL_LIST, "odd window size on each spatial axis", .required = true),
      FIELD(peaks, layout, CHOICE, "where the channel axis is (channels_first)", layouts)}},
    {TAMIS_OP_GATHER, sizeof(tamis_gather_desc), 2, "slices along an axis, by index",
     "boxes.npy indices.npy", {GATHER_AXIS, GATHER_BATCH, GATHER_FIELDS}},
    {TAMIS_OP_GATHER_ELEMENTS, sizeof(tamis_gather_desc), 2, "elements along an axis, by index",
     "x.npy indices.npy --axis 1", {GATHER_AXIS, GATHER_FIELDS}},
    {TAMIS_OP_GATHER_ND, sizeof(tamis_gather_desc), 2, "slices by coordinates",
     "image.npy points.npy", {GATHER_BATCH, GATHER_FIELDS}},
    {TAMIS_OP_GATHER_SLICES, sizeof(tamis_gather_slices_desc), 2, "StableHLO's general gather",
     "x.npy starts.npy --offset-dims 1,2 --collapsed-slice-dims '' \\\n"
     "      --start-index-map 0,1 --index-vector-dim 1 --slice-sizes 8,8",
     {FIELD(slices, offset_dims, LIST, "axes of y that run over a slice", .required = true),
      FIELD(slices, collapsed_slice_dims, LIST, "axes of x that a slice drops", .required = true),
      FIELD(slices, start_index_map, LIST, "axis of x for each index component", .required = true),
      FIELD(slices, index_vector_dim, INT32, "axis of indices with the components", .required = true),
      FIELD(slices, slice_sizes, LIST, "size of a slice on each axis of x", .required = true),
      FIELD(slices, operand_batching_dims, LIST, "batch axes of x (none)"),
      FIELD(slices, start_indices_batching_dims, LIST, "their partners in indices (none)"),
      FIELD(slices, wrap_negative, WRAP, "count a negative index from the end (off)"),
      FIELD(slices, out_of_range, CHOICE, "what a bad index does (clamp)", policies)}},
};
// clang-format on

const OpSyntax *op_syntax_at(int index)
{
    return index < COUNT_OF(operations) ? &operations[index] : NULL;
}

const OpSyntax *op_syntax_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(operations); i++) {
        if (strcmp(name, tamis_op_name(operations[i].op)) == 0)
            return &operations[i];
    }
    return NULL;
}
