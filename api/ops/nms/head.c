// The rules for a detector's head: its tensors, and the attributes that say how to read them.
#include "api/ops/nms/job.h"

#include "api/ops/common/rules.h"

#include <math.h>

typedef tamis_multiclass_nms_desc Settings;

enum { LARGEST_STRIDE = 1 << 16, LONGEST_LEVEL_SIDE = 1 << 22 };

tamis_quantization tms_nms_quantization(const Settings *desc, int input)
{
    const tamis_quantization own[TAMIS_HEAD_LEVEL_1] = {
        [TAMIS_HEAD_BOXES] = desc->boxes_quantization,
        [TAMIS_HEAD_SCORES] = desc->scores_quantization,
        [TAMIS_HEAD_OBJECTNESS] = desc->objectness_quantization,
        [TAMIS_HEAD_ANGLES] = desc->angles_quantization,
        [TAMIS_HEAD_COEFFICIENTS] = desc->coefficients_quantization,
        [TAMIS_HEAD_KEYPOINTS] = desc->keypoints_quantization,
    };
    int later = input - TAMIS_HEAD_LEVEL_1;
    return later < 0 ? own[input] : desc->level_quantizations[later / 2][later % 2];
}

bool tms_nms_is_bare_frame(const Problem *problem, int box_axis)
{
    const tamis_layout *scores = &problem->inputs[NMS_SCORES];
    bool is_empty = true, is_bare = false;
    for (int i = NMS_BOXES; i <= NMS_OBJECTNESS; i++) {
        const tamis_layout *input = &problem->inputs[i];
        is_empty &=
            !has_input(problem, i) || (input->rank > box_axis && input->shape[box_axis] == 0 &&
                                       input->shape[0] == scores->shape[0]);
        is_bare |= input->rank == box_axis + 1 &&
                   (i == NMS_BOXES || (i == NMS_SCORES && problem->op != TAMIS_OP_NMS));
    }
    return is_empty && is_bare;
}

static const char *name_of(const Problem *problem, int input)
{
    return problem->operation->inputs[input].name;
}

static tamis_status check_numbers(const Problem *problem, int input, tamis_quantization given)
{
    const char *name = name_of(problem, input);
    tamis_dtype dtype = problem->inputs[input].dtype;
    if (dtype != TAMIS_I8 && dtype != TAMIS_U8)
        return given.scale == 0 && given.zero_point == 0
                   ? TAMIS_OK
                   : INVALID("%s has a scale or a zero point, but is not i8 or u8", name);
    if (given.scale == 0)
        return INVALID("%s is %s, which is taken as quantised, but %s_scale is missing: give the "
                       "model's scale and zero point, or a scale of 1 for plain integers",
                       name, tamis_dtype_name(dtype), name);
    int lowest = dtype == TAMIS_I8 ? INT8_MIN : 0;
    TRY(tms_blame(name, tms_require_positive("its scale", given.scale)));
    return tms_blame(name,
                     tms_require_range("its zero point", given.zero_point, lowest, lowest + 255));
}

static tamis_status check_strides(const Problem *problem, const Settings *desc)
{
    const tamis_list *strides = &desc->strides;
    TRY(tms_require_range("the number of strides", strides->count, 0, TAMIS_MAX_LEVELS));
    for (int i = 0; i < strides->count; i++)
        TRY(tms_require_range("a stride", strides->at[i], 1, LARGEST_STRIDE));
    for (int input = TAMIS_HEAD_LEVEL_1; input < NMS_INPUTS; input++) {
        if (has_input(problem, input) != (input < TAMIS_HEAD_LEVEL_1 + 2 * (strides->count - 1)))
            return INVALID("strides has %" PRId64 " entries, one for each level, but %s is %s",
                           strides->count, name_of(problem, input),
                           has_input(problem, input) ? "given" : "missing");
    }
    if (strides->count > 0 && has_input(problem, TAMIS_HEAD_ANCHORS))
        return INVALID("strides is given, which excludes the input anchors");
    return TAMIS_OK;
}

static tamis_status check_lengths(const Settings *desc)
{
    const struct {
        const char *name;
        tamis_optional_float given;
    } lengths[] = {{"center_variance", desc->center_variance},
                   {"size_variance", desc->size_variance},
                   {"clip_width", desc->clip_width},
                   {"clip_height", desc->clip_height}};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        if (lengths[i].given.is_set)
            TRY(tms_require_positive(lengths[i].name, lengths[i].given.value));
    }
    if (!(desc->min_size.value >= 0 && isfinite(desc->min_size.value)))
        return INVALID("min_size is %g, but must be a finite number, at least 0",
                       desc->min_size_f64);
    return TAMIS_OK;
}

static tamis_status check_decoding(const Problem *problem, const Settings *desc)
{
    bool has_anchors = has_input(problem, TAMIS_HEAD_ANCHORS) || desc->strides.count > 0;
    bool has_distances = desc->decode == TAMIS_DECODE_DISTANCES,
         has_angles = has_input(problem, TAMIS_HEAD_ANGLES);
    if (has_distances && !has_anchors)
        return INVALID("decode is distances, but neither strides nor the input anchors is given");
    if (desc->bins && !has_distances)
        return INVALID("bins is given, but decode is not distances");
    if (desc->bins)
        TRY(tms_require_range("bins", desc->bins, 2, MOST_SIDE_BINS));
    if (desc->center_variance.is_set || desc->size_variance.is_set) {
        if (!has_anchors)
            return INVALID(
                "center_variance or size_variance is given, but the input anchors is not");
        if (has_distances)
            return INVALID("decode is distances, which excludes center_variance and size_variance");
    }
    if (desc->box_format != TAMIS_BOX_ROTATED)
        return has_angles ? INVALID("the input angles is given, but box_format is not rotated")
                          : TAMIS_OK;
    if (desc->clip_width.is_set || desc->clip_height.is_set)
        return INVALID("box_format is rotated, which excludes clip_width and clip_height");
    if (has_anchors && !(has_distances && has_angles))
        return INVALID(
            "box_format is rotated, which excludes anchors and strides, unless decode is "
            "distances and the input angles is given");
    return TAMIS_OK;
}

// Sets size->classes from the first level, and holds the others to that.
static tamis_status check_scores(const Problem *problem, int input, HeadSize *size)
{
    const Settings *desc = &problem->desc.multiclass;
    const tamis_layout *scores = &problem->inputs[input];
    const char *name = name_of(problem, input), *cells = desc->strides.count ? "B, H, W" : "B, N";
    int inner = first_inner_axis(desc);
    bool is_packed = has_packed_scores(desc, scores) && desc->classes > 0;
    if (scores->rank != inner + 1 && !is_packed)
        return INVALID(
            "%s has shape %s, but must be [%s, C]; or with classes, [%s, ceil(C/4), 4]%s", name,
            SHAPE_TEXT(scores), cells, cells, desc->strides.count ? "" : ". Levels need strides");
    if (input == NMS_SCORES)
        *size =
            (HeadSize){scores->shape[0], 0, desc->classes ? desc->classes : scores->shape[inner]};
    tamis_layout wanted = *scores;
    wanted.shape[0] = size->images;
    wanted.shape[inner] = is_packed ? divide_up(size->classes, 4) : size->classes;
    wanted.shape[inner + 1] = 4;
    TRY(tms_require_shape(name, scores, desc->classes ? "classes" : "scores", wanted.rank,
                          wanted.shape));
    if (desc->strides.count && max64(scores->shape[1], scores->shape[2]) > LONGEST_LEVEL_SIDE)
        return INVALID("%s has shape %s, but a level's side is at most 2^22", name,
                       SHAPE_TEXT(scores));
    size->boxes += scores->shape[1] * (desc->strides.count ? scores->shape[2] : 1);
    return TAMIS_OK;
}

static tamis_status check_boxes(const Problem *problem, int input, const HeadSize *size)
{
    const Settings *desc = &problem->desc.multiclass;
    const tamis_layout *boxes = &problem->inputs[input];
    int inner = first_inner_axis(desc);
    bool is_packed = has_packed_boxes(desc, boxes);
    tamis_layout wanted = problem->inputs[input + 1];
    wanted.rank = boxes->rank == inner + 2 ? inner + 2 : inner + 1;
    wanted.shape[inner] = is_packed ? desc->bins : size->classes;
    wanted.shape[wanted.rank - 1] = desc->bins && !is_packed ? 4 * (int64_t)desc->bins
                                    : has_input(problem, TAMIS_HEAD_ANGLES) ? 4
                                                                            : numbers_in_box(desc);
    bool is_for_bins =
        desc->bins && boxes->rank == wanted.rank &&
        memcmp(boxes->shape, wanted.shape, (size_t)inner * sizeof *wanted.shape) == 0;
    return tms_require_shape(name_of(problem, input), boxes,
                             is_for_bins ? "bins" : name_of(problem, input + 1), wanted.rank,
                             wanted.shape);
}

// `shape` may lose its first axis, unless `rank` is also the least.
static tamis_status check_beside(const Problem *problem, int input, int least_rank, int rank,
                                 const int64_t *shape)
{
    const tamis_layout *layout = &problem->inputs[input];
    int left_out = least_rank < rank && layout->rank != rank;
    return has_input(problem, input) ? tms_require_shape(name_of(problem, input), layout, "scores",
                                                         rank - left_out, shape + left_out)
                                     : TAMIS_OK;
}

static tamis_status check_other_inputs(const Problem *problem, const HeadSize *size, bool is_bare)
{
    const tamis_layout *coefficients = &problem->inputs[TAMIS_HEAD_COEFFICIENTS];
    const tamis_layout *keypoints = &problem->inputs[TAMIS_HEAD_KEYPOINTS];
    const int64_t images = size->images, boxes = size->boxes;
    if (!is_bare) {
        TRY(check_beside(problem, NMS_OBJECTNESS, 2, 2, (int64_t[]){images, boxes}));
        TRY(check_beside(problem, TAMIS_HEAD_CLASS_THRESHOLDS, 1, 1, &size->classes));
    }
    TRY(check_beside(problem, TAMIS_HEAD_ANCHORS, 2, 3, (int64_t[]){images, boxes, 4}));
    TRY(check_beside(problem, TAMIS_HEAD_GROUPS, 1, 2, (int64_t[]){images, boxes}));
    TRY(check_beside(problem, TAMIS_HEAD_IMAGE, 2, 2, (int64_t[]){images, 6}));
    TRY(check_beside(problem, TAMIS_HEAD_ANGLES, 2, 2, (int64_t[]){images, boxes}));
    if (has_input(problem, TAMIS_HEAD_COEFFICIENTS) && coefficients->rank != 3)
        return INVALID("coefficients has shape %s, but must be [B, N, M]",
                       SHAPE_TEXT(coefficients));
    TRY(check_beside(problem, TAMIS_HEAD_COEFFICIENTS, 3, 3,
                     (int64_t[]){images, boxes, coefficients->shape[2]}));
    if (has_input(problem, TAMIS_HEAD_KEYPOINTS) &&
        (keypoints->rank != 4 || keypoints->shape[3] < 2))
        return INVALID("keypoints has shape %s, but must be [B, N, K, D], with x and y first in D",
                       SHAPE_TEXT(keypoints));
    return check_beside(problem, TAMIS_HEAD_KEYPOINTS, 4, 4,
                        (int64_t[]){images, boxes, keypoints->shape[2], keypoints->shape[3]});
}

tamis_status tms_nms_check_head(const Problem *problem, HeadSize *size)
{
    const Settings *desc = &problem->desc.multiclass;
    const tamis_layout *scores = &problem->inputs[NMS_SCORES];
    TRY(check_strides(problem, desc));
    for (int input = 0; input < NMS_INPUTS; input++)
        TRY(check_numbers(problem, input, tms_nms_quantization(desc, input)));
    TRY(check_lengths(desc));
    TRY(check_decoding(problem, desc));
    TRY(tms_require_range("classes", desc->classes, 0, INT32_MAX));
    bool is_bare =
        desc->strides.count == 0 && scores->rank <= 3 && tms_nms_is_bare_frame(problem, 1);
    *size = (HeadSize){scores->shape[0], 0, scores->shape[2]};
    for (int level = 0; level < count_levels(desc) && !is_bare; level++) {
        TRY(check_scores(problem, TAMIS_HEAD_LEVEL(level) + 1, size));
        TRY(check_boxes(problem, TAMIS_HEAD_LEVEL(level), size));
    }
    return check_other_inputs(problem, size, is_bare);
}
