/* tamis: pooling, top-k, non-maximum suppression and gather on CPUs, OpenCL and Vulkan.
 *
 * There are two ways to run an operation:
 *   - one call on host arrays (tamis_topk and its kin), which works in place where it can;
 *   - a plan, made once for a set of layouts and run on a stream over tensors in device buffers.
 *
 * Ownership.  Each *_create or *_open has a *_destroy or *_close, which accepts NULL. They may be
 *   called in any order, even with work in flight: an object lives until nothing uses it.
 *   The library keeps no pointer to the caller's memory after a call returns, but for callbacks
 *   and their user pointers, which must stay valid until the device and all its objects are gone.
 * Threads.  Devices, buffers and plans may be used from any number of threads at once. A stream
 *   or a running top-k belongs to one thread at a time.
 * Fork.  Drivers do not survive one. In the child of a process that has started any, calls that
 *   need a driver return TAMIS_UNSUPPORTED, and the cpu and host devices work.
 * Growth.  A struct that starts with struct_size gains fields only at its end, and zero in a new
 *   field means the old behaviour. Every other struct is fixed for good.
 */
#ifndef TAMIS_TAMIS_H
#define TAMIS_TAMIS_H

#include <stddef.h>
#include <stdint.h>

#if defined(TAMIS_BUILDING) && defined(__GNUC__) && !defined(_WIN32)
#define TAMIS_API __attribute__((visibility("default")))
#else
#define TAMIS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Version and errors --------------------------------------------------------------------- */

#define TAMIS_VERSION_MAJOR 0
#define TAMIS_VERSION_MINOR 1
#define TAMIS_VERSION_PATCH 0

/* The version of the library in use, such as "0.1.0". */
TAMIS_API const char *tamis_version(void);

typedef int32_t tamis_status;
enum {
    TAMIS_OK = 0,
    TAMIS_INVALID = 1,              /* the caller's fault, on any device; nothing was written */
    TAMIS_UNSUPPORTED = 2,          /* this device cannot; the message names the limit */
    TAMIS_INDEX = 3,                /* an index was out of range; the call did all the same */
    TAMIS_NO_DEVICE = 4,            /* no device matches, or the backend's driver is missing */
    TAMIS_OUT_OF_HOST_MEMORY = 5,   /* the objects involved stay usable */
    TAMIS_OUT_OF_DEVICE_MEMORY = 6, /* likewise */
    TAMIS_TIMEOUT = 7,              /* the work goes on; wait again */
    TAMIS_DEVICE_LOST = 8,          /* final: only destruction still works on this device */
    TAMIS_DRIVER_ERROR = 9,         /* any other failure of the driver */
    TAMIS_INTERRUPTED = 10          /* by the device's interrupt callback; it stays usable */
};

/* A status as one stable word, such as "invalid". */
TAMIS_API const char *tamis_status_name(tamis_status status);

/* Why this thread's latest failing call failed. Valid until the thread's next call. */
TAMIS_API const char *tamis_last_error(void);

/* ---- Layouts and host arrays ---------------------------------------------------------------- */

#define TAMIS_MAX_RANK 8

typedef int32_t tamis_dtype;
enum {
    TAMIS_NONE = 0, /* marks a tensor that is absent, or asks for the default type */
    TAMIS_F32 = 1,
    TAMIS_F16 = 2,
    TAMIS_BF16 = 3,
    TAMIS_F64 = 4,
    TAMIS_I8 = 5,
    TAMIS_U8 = 6,
    TAMIS_I32 = 7,
    TAMIS_U32 = 8,
    TAMIS_I64 = 9,
    TAMIS_I16 = 10,
    TAMIS_U16 = 11,
    TAMIS_U64 = 12,
    TAMIS_BOOL = 13 /* a byte that is 0 or 1 */
};

/* "f32" and so on, and the bytes in one element; NULL and 0 for anything that is not a type. */
TAMIS_API const char *tamis_dtype_name(tamis_dtype dtype);
TAMIS_API size_t tamis_dtype_size(tamis_dtype dtype);

enum { TAMIS_LAYOUT_STRIDED = 1 };

/* A tensor's type and shape. It is dense and row-major unless flags has TAMIS_LAYOUT_STRIDED.
 * Inputs may be strided; outputs are always dense. */
typedef struct tamis_layout {
    tamis_dtype dtype;
    int32_t rank;
    int64_t shape[TAMIS_MAX_RANK];
    int64_t strides[TAMIS_MAX_RANK]; /* in elements, not negative; 0 broadcasts */
    uint64_t flags;
} tamis_layout;

/* The bytes from the start of the first element to the end of the last. */
TAMIS_API tamis_status tamis_layout_bytes(const tamis_layout *layout, uint64_t *bytes);

/* A tensor in the caller's memory. */
typedef struct tamis_array {
    tamis_layout layout;
    void *data;
} tamis_array;

/* A list attribute; a count of 0 means that it is not given. */
typedef struct tamis_list {
    int64_t count;
    int64_t at[TAMIS_MAX_RANK];
} tamis_list;

/* Makes `.axis = 0` a compile error, and not an attribute that is unset. It changes no layout. */
/* clang-format off */
#if defined(__cplusplus) && (__cplusplus >= 201103L || defined(_MSVC_LANG))
#define TAMIS_GUARD_(name, value_type, flag_type) \
    name() = default; \
    constexpr name(value_type given, flag_type flag) : value(given), is_set(flag) {}
#define TAMIS_SET_(given) {(given), 1}
#elif !defined(__cplusplus) && (defined(__GNUC__) || defined(__clang__))
#define TAMIS_GUARD_(name, value_type, flag_type) __extension__ struct { } use_TAMIS_SET[0];
#define TAMIS_SET_(given) {.value = (given), .is_set = 1}
#else
#define TAMIS_GUARD_(name, value_type, flag_type)
#define TAMIS_SET_(given) {(given), 1}
#endif
/* clang-format on */

/* Attributes for which zero is a real value. TAMIS_SET sets one. */
typedef struct tamis_optional_int {
    TAMIS_GUARD_(tamis_optional_int, int64_t, int64_t)
    int64_t value;
    int64_t is_set;
} tamis_optional_int;

typedef struct tamis_optional_float {
    TAMIS_GUARD_(tamis_optional_float, float, int32_t)
    float value;
    int32_t is_set;
} tamis_optional_float;

/* Initializers, for C and for C++20:
 *   tamis_layout image = TAMIS_LAYOUT(TAMIS_F32, 1, 3, 224, 224);
 *   tamis_array scores = TAMIS_ARRAY(data, TAMIS_F32, 2, 1000);
 *   tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(3, 3));
 *   tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 5, .axis = TAMIS_SET(0));
 * Older C++ zeroes a description, sets struct_size and assigns the fields. */
/* clang-format off */
#define TAMIS_DESC(type, ...) TAMIS_FIELDS_(.struct_size = sizeof(type), __VA_ARGS__)
#define TAMIS_SET(value) TAMIS_SET_(value)
#define TAMIS_LIST(...) {TAMIS_COUNT_(__VA_ARGS__), {__VA_ARGS__}}
#define TAMIS_LAYOUT(dtype, ...) {(dtype), TAMIS_COUNT_(__VA_ARGS__), {__VA_ARGS__}, {0}, 0}
#define TAMIS_SCALAR_LAYOUT(dtype) {(dtype), 0, {0}, {0}, 0}
#define TAMIS_ARRAY(data, dtype, ...) {TAMIS_LAYOUT(dtype, __VA_ARGS__), (void *)(data)}
#define TAMIS_SCALAR(data, dtype) {TAMIS_SCALAR_LAYOUT(dtype), (void *)(data)}

#define TAMIS_COUNT_(...) TAMIS_EXPAND_(TAMIS_NINTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0))
#define TAMIS_NINTH_(a, b, c, d, e, f, g, h, count, ...) count
#define TAMIS_EXPAND_(x) x
/* clang-format on */

/* ---- Operations ----------------------------------------------------------------------------- */

/* Tensors are passed in the order given here. One in [brackets] is optional: leave it off the end
 * of the list, or give it the type TAMIS_NONE. Later releases only add optional ones at the end. */
typedef int32_t tamis_op;
/* clang-format off */
enum {
    TAMIS_OP_MAX_POOL = 1,        /* tamis_pool_desc:   x -> y, [indices] */
    TAMIS_OP_AVG_POOL = 2,        /* tamis_pool_desc:   x -> y */
    TAMIS_OP_TOPK = 3,            /* tamis_topk_desc:   x, [valid_count]
                                   *     -> values, indices, [count], [quotients], [remainders],
                                   *     [probabilities] */
    TAMIS_OP_NMS = 4,             /* tamis_nms_desc:    boxes, scores, [groups], [valid_count],
                                   *     [thresholds] -> indices, count, [scores] */
    TAMIS_OP_GATHER = 5,          /* tamis_gather_desc: x, indices -> y */
    TAMIS_OP_GATHER_ELEMENTS = 6, /* tamis_gather_desc: x, indices -> y */
    TAMIS_OP_GATHER_ND = 7,       /* tamis_gather_desc: x, indices -> y */
    TAMIS_OP_GATHER_SLICES = 8,   /* tamis_gather_slices_desc: x, indices -> y */
    TAMIS_OP_MULTICLASS_NMS = 9,  /* tamis_multiclass_nms_desc: boxes, scores, [objectness],
                                   *     [valid_count], [thresholds], [anchors], [class_thresholds],
                                   *     [groups], [image], [angles], [coefficients], [keypoints],
                                   *     [boxes1], [scores1], [boxes2], [scores2],
                                   *     [boxes3], [scores3], [boxes4], [scores4]
                                   *     -> indices, count, scores, classes, boxes, truncated,
                                   *     [coefficients], [keypoints] */
    TAMIS_OP_LOCAL_PEAKS = 10,    /* tamis_local_peaks_desc: x -> y */
    TAMIS_OP_ROI_ALIGN = 11,      /* tamis_roi_align_desc: x, boxes, batch_indices -> y */
    TAMIS_OP_MAX_UNPOOL = 12,     /* tamis_max_unpool_desc: x, indices -> y */
    TAMIS_OP_INSTANCE_MASKS = 13, /* tamis_instance_masks_desc: prototypes, coefficients, boxes,
                                   *     [count], [image] -> masks */
    TAMIS_OP_SAMPLE = 14          /* tamis_sample_desc: logits, uniform, [settings], [bias]
                                   *     -> indices, probabilities, count */
};
/* clang-format on */

/* A float attribute NAME is an f32. If the numbers that it meets may be wider, the description also
 * has NAME_f64. Unless that is 0, it gives the attribute in full, and NAME may be left out. */

enum { TAMIS_CHANNELS_FIRST = 0, TAMIS_CHANNELS_LAST = 1 };
enum {
    TAMIS_PADDING_EXPLICIT = 0,
    TAMIS_PADDING_VALID = 1,
    TAMIS_PADDING_SAME_UPPER = 2,
    TAMIS_PADDING_SAME_LOWER = 3
};
enum {
    TAMIS_INDICES_NONE = 0,
    TAMIS_INDICES_PLANE = 1, /* position within the spatial plane (PyTorch) */
    TAMIS_INDICES_IMAGE = 2, /* within one batch item (TensorFlow) */
    TAMIS_INDICES_TENSOR = 3 /* within the whole tensor (ONNX) */
};

/* x has a batch axis, a channel axis and 1 to 3 spatial axes. Lists have one entry for each
 * spatial axis. Give either kernel, with the fields that shape its windows, or output_size. */
typedef struct tamis_pool_desc {
    uint32_t struct_size;
    int32_t layout; /* TAMIS_CHANNELS_* */
    tamis_list kernel;
    tamis_list strides;     /* default: all 1 */
    tamis_list dilations;   /* default: all 1 */
    tamis_list pads_begin;  /* default: all 0; with explicit padding only */
    tamis_list pads_end;    /* likewise */
    tamis_list output_size; /* adaptive pooling; all 1 is global pooling */
    int32_t padding;        /* TAMIS_PADDING_* */
    int32_t ceil_mode;
    int32_t count_include_pad; /* average only */
    int32_t indices;           /* max only: TAMIS_INDICES_* */
    int32_t column_major;      /* max only: indices count the first spatial axis fastest */
    tamis_dtype index_dtype;   /* max only: TAMIS_I32 (the default) or TAMIS_I64 */
} tamis_pool_desc;

/* y is x where that ties with the maximum of the window centred on it, else the lowest value. */
typedef struct tamis_local_peaks_desc {
    uint32_t struct_size;
    int32_t layout;    /* TAMIS_CHANNELS_* */
    tamis_list kernel; /* an odd size for each spatial axis */
} tamis_local_peaks_desc;

/* y is zero bits, but that each element of x stands at the cell which its index names. Of several
 * the last wins. An index of -1 is passed over; so is any other outside the element's own plane,
 * and the run then reports TAMIS_INDEX. */
typedef struct tamis_max_unpool_desc {
    uint32_t struct_size;
    int32_t layout;         /* TAMIS_CHANNELS_* */
    tamis_list output_size; /* of y, on each spatial axis */
    int64_t index_mode;     /* TAMIS_INDICES_*, as counted in y; default: TAMIS_INDICES_PLANE */
} tamis_max_unpool_desc;

/* Cuts boxes [R,4] out of the images of x [B,C,H,W] that batch_indices [R] name, as y [R,C,h,w].
 * A batch index out of range gives zeros. */
typedef struct tamis_roi_align_desc {
    uint32_t struct_size;
    int32_t layout;                     /* TAMIS_CHANNELS_* */
    tamis_list output_size;             /* h, w */
    tamis_optional_float spatial_scale; /* multiplies the corners; default: 1 */
    int32_t aligned;                    /* and then 0.5 is subtracted from them */
    int32_t sampling_ratio;             /* samples on each axis of a bin; 0: its side, rounded up */
} tamis_roi_align_desc;

/* masks, u8 [B,D,h,w], is 1 inside a detection's box where the sum of prototypes [B,M,H,W],
 * weighted by its coefficients [B,D,M], is above 0. The other inputs are as multiclass NMS has
 * them. */
typedef struct tamis_instance_masks_desc {
    uint32_t struct_size;
    int32_t layout;              /* TAMIS_CHANNELS_*, of the prototypes */
    tamis_list output_size;      /* h, w; default: H, W */
    tamis_optional_float stride; /* the network's pixels in a cell of the prototypes; default: 4 */
    tamis_optional_float step;   /* the boxes' units in a pixel of the masks; default: stride */
} tamis_instance_masks_desc;

enum {
    TAMIS_PROBABILITIES_NONE = 0,
    TAMIS_PROBABILITIES_ROW = 1, /* the softmax of the whole axis */
    TAMIS_PROBABILITIES_KEPT = 2 /* of the selected values alone */
};
enum {
    TAMIS_ORDER_NUMERIC = 0, /* every NaN is above +inf; -0 ties with +0 */
    TAMIS_ORDER_TOTAL = 1    /* -NaN < -inf < -0 < +0 < +inf < +NaN */
};

/* The best k along an axis, best first. A tie goes to the lowest index. With a threshold or a
 * valid_count there may be fewer: count says how many, and the rest are value 0 and index -1. */
typedef struct tamis_topk_desc {
    uint32_t struct_size;
    int32_t smallest; /* the smallest values are the best */
    int64_t k;
    tamis_optional_int axis;        /* default: the last */
    tamis_optional_int partitions;  /* take the axis in this many pieces; same result */
    int64_t first_index;            /* added to every index, for a shard of a longer axis */
    int32_t order;                  /* TAMIS_ORDER_* */
    tamis_dtype index_dtype;        /* TAMIS_I32 (the default) or TAMIS_I64 */
    tamis_optional_float threshold; /* only better values take part */
    tamis_optional_int divisor;     /* also give each index as a quotient and a remainder of this */
    double threshold_f64;
    int64_t probabilities; /* TAMIS_PROBABILITIES_* */
} tamis_topk_desc;

/* Draws a token from each row of logits [..., V], by the caller's random numbers. The limits apply
 * in the order of the fields. A row with no token gives -1. */
typedef struct tamis_sample_desc {
    uint32_t struct_size;
    tamis_dtype index_dtype;          /* TAMIS_I32 (the default) or TAMIS_I64 */
    tamis_optional_float temperature; /* default: 1. With 0, the best token is drawn */
    tamis_optional_int k;             /* keep only the best so many */
    tamis_optional_float top_p;       /* keep the best, up to this share of their weight */
    tamis_optional_float min_p;       /* drop those below this share of the best one's weight */
} tamis_sample_desc;

enum {
    TAMIS_BOX_CORNERS = 0, /* two opposite corners, in either order */
    TAMIS_BOX_CENTER = 1,  /* centre x, centre y, width, height */
    TAMIS_BOX_XYWH = 2,    /* a corner, width, height */
    TAMIS_BOX_ROTATED = 3  /* as center, then an angle in radians from the x axis towards y */
};

/* Soft-NMS lowers the score of a box that it would otherwise suppress, by this factor w.
 * A negative score is multiplied by 2 - w. */
enum {
    TAMIS_SOFT_NONE = 0,
    TAMIS_SOFT_LINEAR = 1,  /* 1 - IoU */
    TAMIS_SOFT_GAUSSIAN = 2 /* exp(-IoU^2 / sigma) */
};

/* Greedy suppression over boxes [N,4], scores [N] and groups [N], all or none with a leading batch
 * axis. indices is [max_output], best first and padded with -1; count is an i32 scalar.
 * The input thresholds is (IoU, score), in place of the two fields. */
typedef struct tamis_nms_desc {
    uint32_t struct_size;
    float iou_threshold;                  /* 0 to 1: suppress where IoU is above it */
    tamis_optional_float score_threshold; /* only scores above it take part */
    tamis_optional_int max_output;        /* default: N */
    int32_t iou_inclusive;                /* >= in place of > */
    int32_t score_inclusive;              /* likewise */
    int32_t box_format;                   /* TAMIS_BOX_* */
    tamis_dtype index_dtype;              /* TAMIS_I32 (the default) or TAMIS_I64 */
    int32_t soft;                         /* TAMIS_SOFT_*; adds the output scores */
    float sigma;                          /* with TAMIS_SOFT_GAUSSIAN only, and then above 0 */
    double iou_threshold_f64, score_threshold_f64, sigma_f64;
} tamis_nms_desc;

enum {
    TAMIS_CANDIDATES_ALL = 0, /* every pair of a box and a class */
    TAMIS_CANDIDATES_BEST = 1 /* each box's best class */
};

enum {
    TAMIS_DECODE_OFFSETS = 0,  /* of the centre, and the logarithms of the size */
    TAMIS_DECODE_DISTANCES = 1 /* from the centre to each side, in the anchor's sides */
};
enum {
    TAMIS_OVERLAP_IOU = 0,
    TAMIS_OVERLAP_PROBIOU = 1 /* one less the Hellinger distance of rotated boxes' Gaussians */
};
enum {
    TAMIS_SUPPRESSION_GREEDY = 0, /* a box falls to a better one that is kept */
    TAMIS_SUPPRESSION_FAST = 1    /* to any better candidate */
};

/* The places of multiclass NMS's inputs in their list. Level 0 is BOXES and SCORES; level n from 1
 * on has its boxes at TAMIS_HEAD_LEVEL(n), and its scores next. */
enum {
    TAMIS_HEAD_BOXES,
    TAMIS_HEAD_SCORES,
    TAMIS_HEAD_OBJECTNESS,
    TAMIS_HEAD_VALID_COUNT,
    TAMIS_HEAD_THRESHOLDS,
    TAMIS_HEAD_ANCHORS,
    TAMIS_HEAD_CLASS_THRESHOLDS,
    TAMIS_HEAD_GROUPS,
    TAMIS_HEAD_IMAGE,
    TAMIS_HEAD_ANGLES,
    TAMIS_HEAD_COEFFICIENTS,
    TAMIS_HEAD_KEYPOINTS,
    TAMIS_HEAD_LEVEL_1
};
#define TAMIS_MAX_LEVELS 5
#define TAMIS_HEAD_LEVEL(n) ((n) ? TAMIS_HEAD_LEVEL_1 + 2 * ((n)-1) : TAMIS_HEAD_BOXES)
#define TAMIS_HEAD_INPUTS TAMIS_HEAD_LEVEL(TAMIS_MAX_LEVELS)

/* An i8 or u8 element stands for (element - zero_point) * scale. All zero for a float input. */
typedef struct tamis_quantization {
    float scale;
    int32_t zero_point;
} tamis_quantization;

/* A detector's whole post-processing, over boxes [B,N,4] or [B,N,C,4], scores [B,N,C] and
 * objectness [B,N], which may be views of one head. The fields up to sigma are those of NMS. */
typedef struct tamis_multiclass_nms_desc {
    uint32_t struct_size;
    float iou_threshold;
    tamis_optional_float score_threshold;
    tamis_optional_int max_output; /* required */
    int32_t iou_inclusive;
    int32_t score_inclusive;
    int32_t box_format;
    tamis_dtype index_dtype; /* of indices and classes */
    int32_t soft;
    float sigma;

    int32_t candidates;                  /* TAMIS_CANDIDATES_* */
    int32_t class_agnostic;              /* boxes of different classes suppress each other too */
    tamis_optional_int background_class; /* is left out */
    tamis_optional_int max_candidates;   /* only the best so many take part */
    tamis_optional_int max_per_class;    /* a candidate whose class is full is dropped */

    tamis_quantization boxes_quantization;
    tamis_quantization scores_quantization;
    tamis_quantization objectness_quantization;

    /* With the input anchors, boxes holds offsets from them, and box_format is the anchors'. */
    tamis_optional_float center_variance; /* scales the offsets of the centre; default: 1 */
    tamis_optional_float size_variance;   /* scales the logarithms of the size; default: 1 */
    tamis_optional_float clip_width;      /* clamp each x to 0..clip_width, before suppression */
    tamis_optional_float clip_height;     /* likewise each y */

    int64_t logits; /* scores and objectness come before their sigmoid */

    double iou_threshold_f64, score_threshold_f64, sigma_f64;
    double center_variance_f64, size_variance_f64, clip_width_f64, clip_height_f64;

    /* With strides, the head is levels [B,H,W,...], and each cell is the anchor of its box. */
    tamis_list strides;
    int32_t decode;      /* TAMIS_DECODE_*: what boxes holds, where there are anchors or strides */
    int32_t bins;        /* 0, or each distance is a softmax over so many numbers */
    int32_t classes;     /* C, for scores that are packed by four: [..., ceil(C/4), 4] */
    int32_t softmax;     /* scores come before a softmax over a box's classes */
    int32_t overlap;     /* TAMIS_OVERLAP_* */
    int32_t suppression; /* TAMIS_SUPPRESSION_* */
    tamis_optional_float min_size; /* a candidate with a shorter side is dropped */
    double min_size_f64;

    tamis_quantization angles_quantization;
    tamis_quantization coefficients_quantization;
    tamis_quantization keypoints_quantization;
    /* From level 1 on: that of its boxes, and that of its scores. */
    tamis_quantization level_quantizations[TAMIS_MAX_LEVELS - 1][2];
} tamis_multiclass_nms_desc;

enum {
    /* As TAMIS_WRAP_PADDING for indices that a run of tamis has padded, else as TAMIS_WRAP_ON; for
       gather_slices, else as TAMIS_WRAP_OFF. */
    TAMIS_WRAP_DEFAULT = 0,
    TAMIS_WRAP_ON = 1,     /* add the axis length to a negative index, once */
    TAMIS_WRAP_OFF = 2,    /* a negative index is out of range */
    TAMIS_WRAP_PADDING = 3 /* -1 gives a slice of zero bits; any other index is as by default */
};
enum {
    TAMIS_OUT_OF_RANGE_DEFAULT = 0, /* error; but clamp for gather_slices */
    TAMIS_OUT_OF_RANGE_ERROR = 1,   /* as fill, and the run reports TAMIS_INDEX */
    TAMIS_OUT_OF_RANGE_CLAMP = 2,   /* move the start so that the slice fits */
    TAMIS_OUT_OF_RANGE_FILL = 3     /* the whole slice is zero bits */
};

typedef struct tamis_gather_desc {
    uint32_t struct_size;
    int32_t axis;          /* gather and gather_elements only */
    int32_t batch_dims;    /* gather and gather_nd only */
    int32_t wrap_negative; /* TAMIS_WRAP_* */
    int32_t out_of_range;  /* TAMIS_OUT_OF_RANGE_* */
} tamis_gather_desc;

/* StableHLO's gather; the fields have its names and its constraints. */
typedef struct tamis_gather_slices_desc {
    uint32_t struct_size;
    int32_t index_vector_dim;
    tamis_list offset_dims;
    tamis_list collapsed_slice_dims;
    tamis_list start_index_map;
    tamis_list slice_sizes;
    tamis_list operand_batching_dims;
    tamis_list start_indices_batching_dims;
    int32_t wrap_negative; /* TAMIS_WRAP_* */
    int32_t out_of_range;  /* TAMIS_OUT_OF_RANGE_* */
} tamis_gather_slices_desc;

/* Validates an operation and gives its output layouts; it needs no device. desc is the description
 * that op takes. Entries of outputs that the operation does not produce get the type TAMIS_NONE. */
TAMIS_API tamis_status tamis_infer(tamis_op op, const void *desc, const tamis_layout *inputs,
                                   size_t input_count, tamis_layout *outputs, size_t output_count);

/* ---- The table of operations ---------------------------------------------------------------- */

/* Enough to bind any operation without knowing it. All of it is the library's, and lasts as long.
 * Later releases may add fields at the end. */
typedef struct tamis_op_info {
    uint32_t struct_size;
    uint32_t desc_size; /* of its description */
    const char *name;   /* as in the manual and in case files, like all names here */
    const char *help;
} tamis_op_info;

enum {
    TAMIS_ROLE_NUMBERS = 0,
    TAMIS_ROLE_INDICES = 1, /* in an output, -1 is padding */
    TAMIS_ROLE_COUNTS = 2,  /* how many places of other tensors are in use */
    TAMIS_ROLE_LABELS = 3,  /* only whether two are equal matters */
    TAMIS_ROLE_ELEMENTS = 4 /* an output that is picked from the first input, with its type */
};

typedef struct tamis_tensor_info {
    uint32_t struct_size;
    int32_t role; /* TAMIS_ROLE_* */
    const char *name;
    const char *help;
    uint32_t dtypes; /* 1 << dtype for each type that it may have */
    int32_t is_optional;
} tamis_tensor_info;

enum {
    TAMIS_ATTRIBUTE_INT = 0,
    TAMIS_ATTRIBUTE_FLOAT = 1,
    TAMIS_ATTRIBUTE_FLAG = 2,   /* an integer, which is true unless it is 0 */
    TAMIS_ATTRIBUTE_CHOICE = 3, /* an integer: the position of a word in choices */
    TAMIS_ATTRIBUTE_LIST = 4    /* a tamis_list */
};
enum {
    TAMIS_ATTRIBUTE_REQUIRED = 1,
    TAMIS_ATTRIBUTE_NEGATED = 2,          /* a flag whose field holds the opposite */
    TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS = 4, /* of the first input, which has two other axes */
    TAMIS_ATTRIBUTE_AXIS = 8,             /* the axis of the first input to work along */
    TAMIS_ATTRIBUTE_CAP = 16              /* the places in outputs that a count fills */
};

typedef struct tamis_attribute_info {
    uint32_t struct_size;
    int32_t kind;   /* TAMIS_ATTRIBUTE_INT and so on */
    uint32_t flags; /* TAMIS_ATTRIBUTE_REQUIRED and so on */
    uint32_t choice_count;
    uint32_t offset, size;  /* of its value in the description */
    uint32_t is_set_offset; /* 0, or of an integer of that size, which is 1 if it is given */
    uint32_t f64_offset;    /* 0, or of its NAME_f64 */
    const char *name;
    const char *help;
    /* "true" and "false" stand for the booleans. A NULL is no choice; but 0 is always legal, as it
     * is the default. */
    const char *const *choices;
    const char *default_text; /* this and the rest may be NULL */
    const char *example;
    const char *replaced_by; /* an input: where that is given, this is not required */
} tamis_attribute_info;

/* Each gives NULL past the end of its list. Operations count from 1. */
TAMIS_API const tamis_op_info *tamis_op_get_info(tamis_op op);
TAMIS_API const tamis_tensor_info *tamis_op_input(tamis_op op, size_t index);
TAMIS_API const tamis_tensor_info *tamis_op_output(tamis_op op, size_t index);
TAMIS_API const tamis_attribute_info *tamis_op_attribute(tamis_op op, size_t index);
TAMIS_API const char *tamis_op_name(tamis_op op);
TAMIS_API const char *tamis_op_input_name(tamis_op op, size_t index);
TAMIS_API const char *tamis_op_output_name(tamis_op op, size_t index);
TAMIS_API const char *tamis_op_variant_name(tamis_op op, size_t index);

enum {
    TAMIS_FAMILY_GPU = 0,    /* kernels that are right on every device */
    TAMIS_FAMILY_CPU = 1,    /* kernels for CPUs alone, which have no groups */
    TAMIS_FAMILY_LIBRARY = 2 /* another library's kernels */
};

/* TAMIS_FAMILY_*, or -1 past the end. */
TAMIS_API int32_t tamis_op_variant_family(tamis_op op, size_t index);

/* ---- Devices -------------------------------------------------------------------------------- */

typedef struct tamis_device tamis_device;
typedef struct tamis_device_list tamis_device_list;

enum { TAMIS_DEVICE_HOST = 0, TAMIS_DEVICE_CPU = 1, TAMIS_DEVICE_GPU = 2 };

/* Owned by the list or the device that gave it. Later releases may add fields at the end. */
typedef struct tamis_device_info {
    uint32_t struct_size;
    int32_t type;        /* TAMIS_DEVICE_*; a software driver is a CPU */
    const char *id;      /* a selector for this device, such as "vulkan:0" */
    const char *backend; /* "host", "cpu", "opencl" or "vulkan" */
    const char *name;
    const char *driver;
    const char
        *vendor; /* "amd", "apple", "arm", "imagination", "intel", "nvidia", "qualcomm" or "" */
    uint64_t works_in_place; /* calls on host arrays use the caller's memory, and copy nothing */
} tamis_device_info;

/* Finds every device. A missing driver is no error: the host device is always there. */
TAMIS_API tamis_status tamis_device_list_create(tamis_device_list **list);
TAMIS_API void tamis_device_list_destroy(tamis_device_list *list);
/* NULL past the end. */
TAMIS_API const tamis_device_info *tamis_device_list_get(const tamis_device_list *list,
                                                         size_t index);
/* One sentence for each backend that has no device, saying why. NULL past the end. */
TAMIS_API const char *tamis_device_list_note(const tamis_device_list *list, size_t index);

enum {
    TAMIS_DEVICE_GPU_FAMILY = 1,     /* for testing: a driver takes the kernels of a GPU */
    TAMIS_DEVICE_MINIMUM_LIMITS = 2, /* for testing: keep within what Vulkan 1.1 guarantees */
    TAMIS_DEVICE_STAGING = 4,        /* for testing: treat it as a discrete GPU */
    TAMIS_DEVICE_TIMESTAMPS = 8,     /* measure runs, for tamis_stream_device_time */
    /* For testing: a run on a stream starts with a pattern in its scratch, waits, and fails if a
       byte on either side of the scratch has changed. */
    TAMIS_DEVICE_CHECK_SCRATCH = 16
};

enum { TAMIS_LOG_WARNING = 1, TAMIS_LOG_INFO = 2, TAMIS_LOG_DEBUG = 3 };

/* Callbacks run on whichever thread called the library, so perhaps on several at once. They must
 * not call the library. */
typedef void (*tamis_log_callback)(void *user, int32_t level, const char *message);

/* A store for built kernels. A key is 16 hexadecimal digits. load returns the size of an entry, or
 * 0 if it has none, and copies the entry to data if it fits capacity. Entries may be lost, damaged
 * or from another device: each is only a miss. Loading one runs the code in it, so keep the store
 * where only you can write. */
typedef size_t (*tamis_cache_load_callback)(void *user, const char *key, void *data,
                                            size_t capacity);
typedef void (*tamis_cache_store_callback)(void *user, const char *key, const void *data,
                                           size_t size);

/* Asked many times a second during a long call. Any answer but 0 makes that call return
 * TAMIS_INTERRUPTED, with its outputs undefined. Work that is already queued goes on. */
typedef int32_t (*tamis_interrupt_callback)(void *user);

/* Calls task(context, i) once for each i below count, on any threads, and returns when all have. */
typedef void (*tamis_task)(void *context, size_t index);
typedef void (*tamis_parallel_for)(void *user, tamis_task task, void *context, size_t count);

typedef struct tamis_device_desc {
    uint32_t struct_size;
    uint32_t flags;             /* TAMIS_DEVICE_*; results never change */
    uint32_t max_group_size;    /* 0, or a lower limit than the device's */
    uint32_t max_binding_bytes; /* 0, or a lower limit than the device's, from 4096 */
    /* "auto" (or NULL), "cpu", "host", "opencl", "vulkan", "BACKEND:INDEX", or "BACKEND:TEXT" with
     * a part of the device's or the driver's name, an everyday name such as "pocl", or the vendor.
     * "auto" takes a real GPU, else "cpu". */
    const char *selector;
    tamis_log_callback log; /* NULL is silent */
    void *log_user;
    /* The kernel cache: none, or a folder (in UTF-8; created if need be), or callbacks.
     * Either callback may be NULL. */
    const char *cache_folder;
    tamis_cache_load_callback cache_load;
    tamis_cache_store_callback cache_store;
    void *cache_user;
    const char *tuning_file; /* NULL, or the path (in UTF-8) of a file that `tamis tune` wrote */
    tamis_interrupt_callback interrupt; /* may be NULL */
    void *interrupt_user;
    /* For the cpu device: how many threads may work on a job, the caller's included. 0 is as many
     * as the process may use. With 1, or with parallel_for, the library starts none. */
    uint64_t threads;
    tamis_parallel_for parallel_for; /* may be NULL */
    void *parallel_for_user;
} tamis_device_desc;

/* desc may be NULL, for "auto". */
TAMIS_API tamis_status tamis_device_open(const tamis_device_desc *desc, tamis_device **device);
TAMIS_API void tamis_device_close(tamis_device *device);
TAMIS_API const tamis_device_info *tamis_device_get_info(const tamis_device *device);

/* ---- One call on host arrays ---------------------------------------------------------------- */

/* Each call has finished when it returns. The device keeps its latest plans and its buffers, so a
 * repeated call neither plans nor allocates. The caller provides the outputs, with the layouts that
 * tamis_infer gives; one that is NULL (or of type TAMIS_NONE) is not delivered.
 * Outputs may not overlap each other. One that overlaps an input is written last.
 * After TAMIS_INDEX the outputs are complete, with zeros for the slices out of range.
 * tamis_compute takes every tensor of an operation, and the others take the usual ones. */
TAMIS_API tamis_status tamis_compute(tamis_device *device, tamis_op op, const void *desc,
                                     const tamis_array *inputs, size_t input_count,
                                     const tamis_array *outputs, size_t output_count);

TAMIS_API tamis_status tamis_max_pool(tamis_device *device, const tamis_pool_desc *desc,
                                      const tamis_array *x, const tamis_array *y,
                                      const tamis_array *indices);
TAMIS_API tamis_status tamis_avg_pool(tamis_device *device, const tamis_pool_desc *desc,
                                      const tamis_array *x, const tamis_array *y);
TAMIS_API tamis_status tamis_local_peaks(tamis_device *device, const tamis_local_peaks_desc *desc,
                                         const tamis_array *x, const tamis_array *y);
TAMIS_API tamis_status tamis_max_unpool(tamis_device *device, const tamis_max_unpool_desc *desc,
                                        const tamis_array *x, const tamis_array *indices,
                                        const tamis_array *y);
TAMIS_API tamis_status tamis_roi_align(tamis_device *device, const tamis_roi_align_desc *desc,
                                       const tamis_array *x, const tamis_array *boxes,
                                       const tamis_array *batch_indices, const tamis_array *y);
/* count may be NULL. */
TAMIS_API tamis_status tamis_instance_masks(tamis_device *device,
                                            const tamis_instance_masks_desc *desc,
                                            const tamis_array *prototypes,
                                            const tamis_array *coefficients,
                                            const tamis_array *boxes, const tamis_array *count,
                                            const tamis_array *masks);
/* uniform and indices have an element for each row. */
TAMIS_API tamis_status tamis_sample(tamis_device *device, const tamis_sample_desc *desc,
                                    const tamis_array *logits, const tamis_array *uniform,
                                    const tamis_array *indices, const tamis_array *probabilities,
                                    const tamis_array *count);
TAMIS_API tamis_status tamis_topk(tamis_device *device, const tamis_topk_desc *desc,
                                  const tamis_array *x, const tamis_array *values,
                                  const tamis_array *indices);
/* groups may be NULL. */
TAMIS_API tamis_status tamis_nms(tamis_device *device, const tamis_nms_desc *desc,
                                 const tamis_array *boxes, const tamis_array *scores,
                                 const tamis_array *groups, const tamis_array *indices,
                                 const tamis_array *count);

/* The outputs of multiclass NMS. Leave those that you do not want all zero. */
typedef struct tamis_detections {
    tamis_array indices;   /* [B, max_output], of boxes; padded with -1 */
    tamis_array count;     /* i32 [B] */
    tamis_array scores;    /* [B, max_output]; padded with 0 */
    tamis_array classes;   /* [B, max_output]; padded with -1 */
    tamis_array boxes;     /* [B, max_output, 4] as corners, or 5 if rotated; padded with 0 */
    tamis_array truncated; /* i32 [B]: 1 where max_candidates cut any */
} tamis_detections;

/* objectness may be NULL. */
TAMIS_API tamis_status tamis_multiclass_nms(tamis_device *device,
                                            const tamis_multiclass_nms_desc *desc,
                                            const tamis_array *boxes, const tamis_array *scores,
                                            const tamis_array *objectness,
                                            const tamis_detections *detections);

TAMIS_API tamis_status tamis_gather(tamis_device *device, const tamis_gather_desc *desc,
                                    const tamis_array *x, const tamis_array *indices,
                                    const tamis_array *y);
TAMIS_API tamis_status tamis_gather_elements(tamis_device *device, const tamis_gather_desc *desc,
                                             const tamis_array *x, const tamis_array *indices,
                                             const tamis_array *y);
TAMIS_API tamis_status tamis_gather_nd(tamis_device *device, const tamis_gather_desc *desc,
                                       const tamis_array *x, const tamis_array *indices,
                                       const tamis_array *y);
TAMIS_API tamis_status tamis_gather_slices(tamis_device *device,
                                           const tamis_gather_slices_desc *desc,
                                           const tamis_array *x, const tamis_array *indices,
                                           const tamis_array *y);

/* Top-k with k the whole axis (a stable sort), or 1. indices may be i32 or i64. For argmax it has
 * the shape of x without the axis. */
enum { TAMIS_ASCENDING = 0, TAMIS_DESCENDING = 1 };
TAMIS_API tamis_status tamis_sort(tamis_device *device, int32_t axis, int32_t direction,
                                  const tamis_array *x, const tamis_array *values);
TAMIS_API tamis_status tamis_argsort(tamis_device *device, int32_t axis, int32_t direction,
                                     const tamis_array *x, const tamis_array *indices);
TAMIS_API tamis_status tamis_argmax(tamis_device *device, int32_t axis, const tamis_array *x,
                                    const tamis_array *indices);

/* ---- Streams, buffers and tensors ----------------------------------------------------------- */

/* Work on one stream runs in order; on the cpu and host devices, within the call that queues it.
 * Streams run side by side, but a call that touches bytes which earlier work on another stream
 * writes, or writes what that reads, first waits for that work. The stream owns the scratch that
 * plans use. It holds 16 runs in flight; a further one first waits for the oldest.
 *
 * A gather that meets an index out of range spoils its output, and the outputs of every run that
 * reads that. Reading or mapping spoilt bytes succeeds, but returns TAMIS_INDEX. */
typedef struct tamis_stream tamis_stream;

#define TAMIS_FOREVER UINT64_MAX

TAMIS_API tamis_status tamis_stream_create(tamis_device *device, tamis_stream **stream);
/* Waits for the stream's work first. */
TAMIS_API void tamis_stream_destroy(tamis_stream *stream);
/* Waits for all work on the stream; a timeout of 0 polls. It returns TAMIS_INDEX, once, if a
 * gather since the last wait met an index out of range; but not if a read has reported that, and
 * the stream has been given another run since. */
TAMIS_API tamis_status tamis_stream_wait(tamis_stream *stream, uint64_t timeout_ns);

/* A pipeline: the runs and downloads between these two calls reach the driver as one submission.
 * Some go sooner if a call must wait for them, if there are more than 16, or if together they could
 * trip the device's watchdog. After a failure of tamis_stream_submit, a wait tries again. */
TAMIS_API tamis_status tamis_stream_hold(tamis_stream *stream);
TAMIS_API tamis_status tamis_stream_submit(tamis_stream *stream);

/* The time that the device spent on the runs that have finished since the last call, by its own
 * clock. Wait first. The device must have been opened with TAMIS_DEVICE_TIMESTAMPS. */
TAMIS_API tamis_status tamis_stream_device_time(tamis_stream *stream, uint64_t *nanoseconds);

/* Device memory, with undefined contents at first. A size of 0 is legal. */
typedef struct tamis_buffer tamis_buffer;

TAMIS_API tamis_status tamis_buffer_create(tamis_device *device, uint64_t bytes,
                                           tamis_buffer **buffer);
TAMIS_API void tamis_buffer_destroy(tamis_buffer *buffer);
/* Both come after the stream's earlier work, and have finished when they return. */
TAMIS_API tamis_status tamis_buffer_write(tamis_buffer *buffer, tamis_stream *stream,
                                          uint64_t offset, const void *data, size_t bytes);
TAMIS_API tamis_status tamis_buffer_read(tamis_buffer *buffer, tamis_stream *stream,
                                         uint64_t offset, void *data, size_t bytes);

/* Where the device shares the host's memory: waits for the stream, then gives the buffer's own
 * bytes, with no copy. Elsewhere it is TAMIS_UNSUPPORTED. Until it is unmapped, any other use of
 * the buffer is TAMIS_INVALID. After TAMIS_INDEX it is mapped too. */
TAMIS_API tamis_status tamis_buffer_map(tamis_buffer *buffer, tamis_stream *stream, void **data);
TAMIS_API tamis_status tamis_buffer_unmap(tamis_buffer *buffer, tamis_stream *stream);

/* A view of a buffer. It is a plain value and owns nothing. */
typedef struct tamis_tensor {
    tamis_layout layout;
    uint64_t offset; /* in elements */
    tamis_buffer *buffer;
} tamis_tensor;

/* Gives a layout a new buffer of its own. Free it with tamis_buffer_destroy(tensor->buffer). */
TAMIS_API tamis_status tamis_tensor_allocate(tamis_device *device, const tamis_layout *layout,
                                             tamis_tensor *tensor);
/* Copy the tensor's elements, as tamis_buffer_write and _read do. data has the tensor's layout,
 * strides included. The gaps between elements are left alone, on both sides. */
TAMIS_API tamis_status tamis_tensor_upload(const tamis_tensor *tensor, tamis_stream *stream,
                                           const void *data);
TAMIS_API tamis_status tamis_tensor_download(const tamis_tensor *tensor, tamis_stream *stream,
                                             void *data);
/* As tamis_tensor_download, but data is dense and row-major whatever the tensor's strides. */
TAMIS_API tamis_status tamis_tensor_download_dense(const tamis_tensor *tensor, tamis_stream *stream,
                                                   void *data);

/* Holds one download at a time, in memory of its own, so that a frame can be read while the next
 * one runs. It belongs to one thread at a time, which need not be the stream's. */
typedef struct tamis_ticket tamis_ticket;

TAMIS_API tamis_status tamis_ticket_create(tamis_device *device, tamis_ticket **ticket);
TAMIS_API void tamis_ticket_destroy(tamis_ticket *ticket);
/* Queues a copy of a dense tensor, as the stream's earlier work leaves it, and returns at once,
 * unless the ticket's last download has yet to finish. Later runs may overwrite the tensor. */
TAMIS_API tamis_status tamis_tensor_download_async(const tamis_tensor *tensor, tamis_stream *stream,
                                                   tamis_ticket *ticket);
/* Waits for that copy's submission, and for no later one; a timeout of 0 polls. After TAMIS_OK or
 * TAMIS_INDEX, *data is the elements, until the ticket's next download or its end. */
TAMIS_API tamis_status tamis_ticket_wait(tamis_ticket *ticket, uint64_t timeout_ns,
                                         const void **data);

/* ---- Plans ---------------------------------------------------------------------------------- */

/* An operation made ready for one set of input layouts. It holds no tensor and never changes. */
typedef struct tamis_plan tamis_plan;

typedef struct tamis_plan_desc {
    uint32_t struct_size;
    tamis_op op;
    const void *op_desc; /* the description that op takes */
    const tamis_layout *inputs;
    size_t input_count;
    const char *variant; /* NULL, or a tamis_op_variant_name to force: TAMIS_UNSUPPORTED if unfit */
    /* 0, or a lower limit than the device's. This or a variant overrides the tuning file. */
    uint64_t max_group_size;
} tamis_plan_desc;

/* Owned by the plan. Later releases may add fields at the end. */
typedef struct tamis_plan_info {
    uint32_t struct_size;
    uint32_t launches;
    uint64_t scratch_bytes;
    const char *variant;         /* the algorithm that was chosen */
    const tamis_layout *outputs; /* those not produced have the type TAMIS_NONE */
    size_t output_count;
    const char *shape_class; /* the name that rules of a tuning file are matched against */
} tamis_plan_info;

/* Builds the kernels that the plan needs, unless the device has them already. On lavapipe, building
 * one waits for the device's earlier work. */
TAMIS_API tamis_status tamis_plan_create(tamis_device *device, const tamis_plan_desc *desc,
                                         tamis_plan **plan);
/* Also builds those that its description needs for inputs of other sizes: any number of boxes,
 * rows, row elements, images, pixels or indices. It finds them by planning a ladder of sizes, so a
 * freak, such as a view that is larger than a binding, may still need one more.
 * tamis_nms and tamis_compute do this by themselves for TAMIS_OP_NMS. */
TAMIS_API tamis_status tamis_plan_build_for_all_sizes(tamis_plan *plan);
TAMIS_API void tamis_plan_destroy(tamis_plan *plan);
TAMIS_API const tamis_plan_info *tamis_plan_get_info(const tamis_plan *plan);
/* Queues one run. The tensors have the plan's layouts, at any offset in any of the device's
 * buffers. An output may not overlap another tensor of the run. PoCL compiles some kernels only as
 * they first run, and then this waits for that. */
TAMIS_API tamis_status tamis_plan_run(tamis_plan *plan, tamis_stream *stream,
                                      const tamis_tensor *inputs, size_t input_count,
                                      const tamis_tensor *outputs, size_t output_count);
/* tamis_plan_run, then a wait for the stream. It returns TAMIS_INDEX if the outputs are spoilt.
 * Long work is queued a part at a time, so an interrupt leaves little of it on the device. */
TAMIS_API tamis_status tamis_plan_run_and_wait(tamis_plan *plan, tamis_stream *stream,
                                               const tamis_tensor *inputs, size_t input_count,
                                               const tamis_tensor *outputs, size_t output_count);

/* One call on host arrays, by this plan. Each pointer is to data in the plan's layout for it, or is
 * NULL for an input that is absent or an output that is not wanted. It needs no stream. */
TAMIS_API tamis_status tamis_plan_compute(tamis_plan *plan, const void *const *inputs,
                                          size_t input_count, void *const *outputs,
                                          size_t output_count);

/* ---- Top-k over data that comes in pieces --------------------------------------------------- */

/* Keeps the best k of all the pieces fed so far, as if they were joined along the axis. Device
 * memory is one piece and O(k). Pieces agree in type and shape, but for their length on the axis.
 * A call that fails leaves the result so far as it was. */
typedef struct tamis_running_topk tamis_running_topk;

/* All work goes to the stream, so the two belong to the same thread. desc has no threshold and no
 * divisor. */
TAMIS_API tamis_status tamis_running_topk_create(tamis_stream *stream, const tamis_topk_desc *desc,
                                                 tamis_running_topk **running);
TAMIS_API void tamis_running_topk_destroy(tamis_running_topk *running);
TAMIS_API tamis_status tamis_running_topk_feed(tamis_running_topk *running,
                                               const tamis_array *piece);
TAMIS_API tamis_status tamis_running_topk_feed_tensor(tamis_running_topk *running,
                                                      const tamis_tensor *piece);
/* The length of the result on the axis: k, or all that was fed if that is less. */
TAMIS_API int64_t tamis_running_topk_count(const tamis_running_topk *running);
/* The result so far, at any time after the first piece. Either output may be NULL. They may not
 * overlap. */
TAMIS_API tamis_status tamis_running_topk_read(tamis_running_topk *running,
                                               const tamis_array *values,
                                               const tamis_array *indices);
TAMIS_API tamis_status tamis_running_topk_read_tensors(tamis_running_topk *running,
                                                       const tamis_tensor *values,
                                                       const tamis_tensor *indices);

#ifdef __cplusplus
}
#endif

/* Fields that are left out are zero on purpose, but g++ warns of each unless the braces come from a
 * system header. That is why this comes last. */
#if defined(__cplusplus) && defined(__GNUC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif
/* clang-format off */
#define TAMIS_FIELDS_(...) {__VA_ARGS__}
/* clang-format on */

#endif
