// A head as a file for each level: the bins of its distances, and then its scores, for each cell.
#include "cases/heads/head.h"

enum { USUAL_BINS = 16, FINEST_STRIDE = 8 };

static int count_levels(const Case *c)
{
    int levels = 0;
    while (levels < TAMIS_MAX_LEVELS && c->inputs[TAMIS_HEAD_LEVEL(levels)].data.data)
        levels++;
    return levels;
}

static const tamis_layout *layout_of(const Case *c, int level)
{
    return &c->inputs[TAMIS_HEAD_LEVEL(level)].data.layout;
}

// The levels agree on their channels, and differ in their other sizes.
static bool find_channel_axis(const Case *c, int *axis, Failure *failure)
{
    bool agree_first = true, agree_last = true;
    for (int level = 0; level < count_levels(c); level++) {
        const tamis_layout *layout = layout_of(c, level);
        if (layout->rank != 4 || is_empty(layout))
            return REJECT(failure,
                          "level %d is %s, but a raw level is [B, 4 bins + C, H, W], or has its "
                          "channels last",
                          level, layout_text(layout).text);
        agree_first &= layout->shape[1] == layout_of(c, 0)->shape[1];
        agree_last &= layout->shape[3] == layout_of(c, 0)->shape[3];
    }
    *axis = agree_first ? 1 : 3;
    return agree_first || agree_last ||
           REJECT(failure, "the levels, from %s to %s, do not all have the same channels",
                  layout_text(layout_of(c, 0)).text,
                  layout_text(layout_of(c, count_levels(c) - 1)).text);
}

// Returns a box's numbers, or 0 if they cannot be told from its scores.
static int64_t share_channels(tamis_multiclass_nms_desc *desc, int64_t channels)
{
    int64_t numbers = desc->bins      ? INT64_C(4) * desc->bins
                      : desc->classes ? channels - desc->classes
                                      : INT64_C(4) * USUAL_BINS;
    if (numbers < 4 || numbers % 4 != 0 || numbers >= channels)
        return 0;
    desc->bins = numbers > 4 ? (int32_t)fmin((double)numbers / 4, INT32_MAX) : 0;
    return numbers;
}

static Input view_of(const tamis_array *level, int channel_axis, int64_t first, int64_t count)
{
    const int64_t *shape = level->layout.shape;
    const int64_t steps[] = {shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1};
    int row = channel_axis == 1 ? 2 : 1;
    const tamis_layout view = {level->layout.dtype,
                               4,
                               {shape[0], shape[row], shape[row + 1], count},
                               {steps[0], steps[row], steps[row + 1], steps[channel_axis]},
                               TAMIS_LAYOUT_STRIDED};
    return (Input){.data = *level, .view = view, .offset = first * steps[channel_axis]};
}

static bool find_strides(Case *c, Failure *failure)
{
    tamis_list *strides = &c->desc.multiclass.strides;
    int64_t widest = 0;
    for (int level = 0; level < count_levels(c); level++)
        widest =
            (int64_t)fmax((double)widest, (double)c->inputs[TAMIS_HEAD_LEVEL(level)].view.shape[2]);
    for (; strides->count < count_levels(c); strides->count++) {
        int64_t width = c->inputs[TAMIS_HEAD_LEVEL(strides->count)].view.shape[2];
        if (widest % width != 0)
            return REJECT(failure,
                          "levels %" PRId64 " and %" PRId64
                          " cells wide do not tell their strides: give --strides",
                          widest, width);
        strides->at[strides->count] = FINEST_STRIDE * widest / width;
    }
    return true;
}

static bool has_had_a_sigmoid(const Input *scores)
{
    tamis_array view = {scores->view, nth_element(&scores->data, scores->offset)};
    Point at = {{0}};
    bool is_within = is_float(view.layout.dtype);
    do {
        double score = load_number(view.layout.dtype, element_at(&view, &at));
        is_within = is_within && !(score < 0 || score > 1);
    } while (is_within && next_point(&at, &view.layout));
    return is_within;
}

// One tensor has one scale.
static void share_quantization(tamis_multiclass_nms_desc *desc, int level)
{
    tamis_quantization *boxes =
        level ? &desc->level_quantizations[level - 1][0] : &desc->boxes_quantization;
    tamis_quantization *scores =
        level ? &desc->level_quantizations[level - 1][1] : &desc->scores_quantization;
    *scores = scores->scale != 0 ? *scores : *boxes;
}

bool split_levels(Case *c, Failure *failure)
{
    tamis_multiclass_nms_desc *desc = &c->desc.multiclass;
    int axis;
    if (!find_channel_axis(c, &axis, failure))
        return false;
    int64_t channels = layout_of(c, 0)->shape[axis], numbers = share_channels(desc, channels);
    if (numbers == 0)
        return REJECT(failure,
                      "a level has %" PRId64
                      " channels, which must be 4 times the bins (16), and then the "
                      "classes: give the right --classes or --bins",
                      channels);
    bool are_probabilities = true;
    for (int level = 0; level < count_levels(c); level++) {
        Input *boxes = &c->inputs[TAMIS_HEAD_LEVEL(level)], *scores = boxes + 1;
        tamis_array copy; // each input of a case has its own array
        if (scores->data.data)
            return REJECT(failure, "a raw level holds its own scores");
        if (!array_create(&copy, &boxes->data.layout, failure))
            return false;
        memcpy(copy.data, boxes->data.data, array_bytes(&copy));
        *scores = view_of(&copy, axis, numbers, channels - numbers);
        *boxes = view_of(&boxes->data, axis, 0, numbers);
        are_probabilities = are_probabilities && has_had_a_sigmoid(scores);
        share_quantization(desc, level);
    }
    desc->logits |= !are_probabilities && !desc->softmax;
    return desc->strides.count > 0 || find_strides(c, failure);
}
