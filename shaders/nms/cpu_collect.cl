// collect.cl on a CPU. A work-item owns params.boxes_per_item boxes of a level. It sieves their
// scores eight at a time, along whichever axis is inner, and judges one by one only those that get
// through.
//
// Built ahead: SPEC_SCORE_BYTES=1,2,4
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, scores) READ(1, objectness) WRITE(2, work) WRITE(3, list)
#include "nms/work.h"

#include "common/cpu_halves.h"
#include "common/cpu_vectors.h"
#include "nms/candidate.h"
#include "nms/class_limits.h"

#define BASKET 512 // candidates that go to the list with one atomic
#define RUN 64     // scores that share one branch

STRUCT(Sieve)
{
    NmsInput form;
    const global uchar *scores; // of the first box
    uint image, first_box, boxes;
    Cutoffs lowest;
    bool multiplies; // the sieve sees the product with the objectness, and not the score
    bool tightens;   // what it sees is what pairs are ordered by, and only a box's best matters

    float objectness[CPU_COLLECT_BOXES + 8];
    float bounds[CPU_COLLECT_BOXES + 8]; // the least that gets through
    uint best_scores[CPU_COLLECT_BOXES];
    uint best_classes[CPU_COLLECT_BOXES];
    uint2 basket[BASKET + RUN];
    uint in_basket;
};

FUNCTION float8 decode_eight(NmsInput form, uint8 elements)
{
    if (SPEC_SCORE_BYTES == 4)
        return as_float8(elements);
    if (SPEC_SCORE_BYTES == 1) {
        int8 whole = form.kind == NUMBER_SIGNED ? as_int8(elements << 24) >> 24 : as_int8(elements);
        return convert_float8(whole - form.zero_point) * form.scale;
    }
    return as_float8(form.kind == NUMBER_BF16 ? elements << 16 : widen_f16(elements));
}

// Past `count`, the last is repeated.
FUNCTION float8 read_eight(NmsInput form, const global uchar *from, uint stride, uint count)
{
    if (stride == 1 && count >= 8)
        return decode_eight(form, load8_elements(from, SPEC_SCORE_BYTES));
    uint elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++)
        elements[i] =
            load_element(from + min(i, count - 1) * stride * SPEC_SCORE_BYTES, SPEC_SCORE_BYTES);
    return decode_eight(form, load8_private(elements));
}

FUNCTION void empty_basket(ENV, Sieve *sieve)
{
    uint start = atomic_add_to(WORK_WORD(sieve->image, header, PASSING), sieve->in_basket);
    for (uint i = 0; i < sieve->in_basket; i++)
        PAIR(list, sieve->image * params.list_pitch + start + i) = sieve->basket[i];
    sieve->in_basket = 0;
}

FUNCTION void put_in_basket(ENV, Sieve *sieve, uint score, uint box, uint class_number)
{
    if (!passes_its_class(env, sieve->image, class_number, score))
        return;
    sieve->basket[sieve->in_basket++] =
        make_candidate(env, score, sieve->first_box + box, class_number);
    if (sieve->in_basket == BASKET)
        empty_basket(env, sieve);
}

// The sieve does not flush, so a negative product that it sees may in truth be zero.
FUNCTION float bound_for(const Sieve *sieve, int lowest)
{
    return sieve->multiplies && lowest <= 0 ? -INFINITY : as_float(from_ordered(lowest));
}

// The lanes are boxes from `box` on, or else classes. A box's classes come in rising order.
FUNCTION void judge_lanes(ENV, Sieve *sieve, const float *scores, ulong lanes, uint box,
                          uint class_number, bool lanes_are_boxes)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        uint i = lowest_lane(lanes);
        uint own_box = box + (lanes_are_boxes ? i : 0),
             own_class = class_number + (lanes_are_boxes ? 0 : i);
        uint weight = box_weight(env, sieve->lowest, as_uint(sieve->objectness[own_box]));
        uint score = judge_score(env, sieve->lowest, as_uint(scores[i]), weight);
        if (is_nan(score) || own_class == params.background_class)
            continue;
        if (!params.best_class_only) {
            put_in_basket(env, sieve, score, own_box, own_class);
        } else if (!(as_float(score) <= as_float(sieve->best_scores[own_box]))) {
            sieve->best_scores[own_box] = score;
            sieve->best_classes[own_box] = own_class;
            if (sieve->tightens)
                sieve->bounds[own_box] = bound_for(sieve, ordered(score) + 1);
        }
    }
}

FUNCTION int8 get_through(const Sieve *sieve, bool multiplies, float8 scores, size_t box)
{
    float8 seen = multiplies ? scores * as_float8(load8_private(sieve->objectness + box)) : scores;
    return seen >= as_float8(load8_private(sieve->bounds + box));
}

// A bit for each of `count` boxes from `box` on that gets through. Their scores go to `scores`.
FUNCTION ulong sieve_run(const Sieve *sieve, NmsInput form, bool multiplies,
                         const global uchar *row, size_t box, uint count, float *scores)
{
    ulong lanes = 0;
    UNROLL
    for (size_t i = 0; i < RUN; i += 8) {
        if (i >= count)
            break;
        const global uchar *from = row + (box + i) * form.box_stride * SPEC_SCORE_BYTES;
        if (i * SPEC_SCORE_BYTES % 64 == 0)
            touch(from + form.class_stride * SPEC_SCORE_BYTES);
        float8 eight = read_eight(form, from, form.box_stride, count - i);
        store8_private(scores + i, as_uint8(eight));
        lanes |= (ulong)lanes_of(get_through(sieve, multiplies, eight, box + i)) << i;
    }
    return count < RUN ? lanes & ((1ul << count) - 1) : lanes;
}

// Moves `box` past runs of adjacent scores that are all below the bound, as most are.
FUNCTION size_t skip_quiet_runs(NmsInput form, const global uchar *row, size_t box, size_t boxes,
                                float bound)
{
    for (; box + RUN <= boxes; box += RUN) {
        const global uchar *from = row + box * SPEC_SCORE_BYTES;
        int8 through = 0;
        UNROLL
        for (size_t at = 0; at < RUN * SPEC_SCORE_BYTES; at += 8 * SPEC_SCORE_BYTES) {
            if (at % 64 == 0)
                touch(from + at + form.class_stride * SPEC_SCORE_BYTES);
            through |= decode_eight(form, load8_elements(from + at, SPEC_SCORE_BYTES)) >= bound;
        }
        if (any_of(through))
            break;
    }
    return box;
}

// With no objectness, what gets through has passed.
FUNCTION void put_run_in_basket(ENV, Sieve *sieve, const float *scores, ulong lanes, uint box,
                                uint class_number)
{
    uint2 *next = sieve->basket + sieve->in_basket;
    sieve->in_basket += popcount(lanes);
    for (; lanes != 0; lanes &= lanes - 1) {
        uint i = lowest_lane(lanes);
        *next++ = make_candidate(env, as_uint(scores[i]), sieve->first_box + box + i, class_number);
    }
    if (sieve->in_basket >= BASKET)
        empty_basket(env, sieve);
}

FUNCTION void sieve_across_boxes(ENV, Sieve *sieve)
{
    const NmsInput form = sieve->form;
    NmsInput adjacent = form;
    adjacent.box_stride = 1;
    const bool multiplies = sieve->multiplies;
    const bool takes_all =
        params.objectness.bytes == 0 && !params.best_class_only && !params.has_class_limits;
    const bool may_skip = form.box_stride == 1 && !multiplies;
    const float bound = bound_for(sieve, sieve->lowest.logit);
    bool was_quiet = true; // or nearly
    for (uint number = 0, boxes = sieve->boxes; number < params.classes.value; number++) {
        const global uchar *row =
            sieve->scores + (size_t)number * form.class_stride * SPEC_SCORE_BYTES;
        for (uint box = 0; box < boxes && number != params.background_class; box += RUN) {
            if (may_skip && was_quiet)
                box = skip_quiet_runs(form, row, box, boxes, bound);
            if (box >= boxes)
                break;
            float scores[RUN];
            ulong lanes = form.box_stride != 1 || box + RUN > boxes
                              ? sieve_run(sieve, form, multiplies, row, box,
                                          min(boxes - box, (uint)RUN), scores)
                          : multiplies ? sieve_run(sieve, adjacent, true, row, box, RUN, scores)
                                       : sieve_run(sieve, adjacent, false, row, box, RUN, scores);
            was_quiet = (lanes & (lanes - 1)) == 0;
            if (lanes != 0 && takes_all)
                put_run_in_basket(env, sieve, scores, lanes, box, number);
            else if (lanes != 0)
                judge_lanes(env, sieve, scores, lanes, box, number, true);
        }
    }
}

FUNCTION void sieve_across_classes(ENV, Sieve *sieve)
{
    const NmsInput form = sieve->form;
    for (uint box = 0, classes = params.classes.value; box < sieve->boxes; box++) {
        const global uchar *row = sieve->scores + (size_t)box * form.box_stride * SPEC_SCORE_BYTES;
        float factor = sieve->multiplies ? sieve->objectness[box] : 1.0f;
        for (size_t number = 0; number < classes; number += 8) {
            float8 scores = read_eight(form, row + number * form.class_stride * SPEC_SCORE_BYTES,
                                       form.class_stride, classes - number);
            uint lanes = lanes_of(scores * factor >= sieve->bounds[box]);
            if (lanes != 0)
                judge_lanes(env, sieve, (const float *)&scores, lanes & low_bits(classes - number),
                            box, number, false);
        }
    }
}

FUNCTION void open_sieve(ENV, Sieve *sieve, uint group)
{
    uint image = sieve->image = group / params.groups_per_image;
    uint in_level = (group - image * params.groups_per_image) * params.boxes_per_item;
    uint first = sieve->first_box = params.first_box + in_level;
    uint end = min(WORK_WORD(image, header, VALID_BOXES), params.end_box);
    sieve->boxes = min(sub_sat(end, first), params.boxes_per_item);
    sieve->form = params.scores;
    sieve->scores = POINTER(uchar, scores) +
                    (size_t)offset_in(params.scores, image, in_level, 0) * SPEC_SCORE_BYTES;
    sieve->lowest = read_cutoffs(env, image);
    bool is_weighted = params.objectness.bytes != 0;
    sieve->multiplies = is_weighted && !params.has_logits;
    sieve->tightens = !is_weighted || !params.has_logits;
    sieve->in_basket = 0;
    float bound = bound_for(sieve, sieve->lowest.logit);
    for (uint box = 0; box < sieve->boxes + 8; box++) {
        sieve->bounds[box] = bound;
        sieve->objectness[box] = 0.0f;
    }
    for (uint box = 0; box < sieve->boxes; box++)
        sieve->best_scores[box] = NAN_BITS;
    for (uint box = 0; is_weighted && box < sieve->boxes; box++)
        sieve->objectness[box] = as_float(
            NUMBER(objectness, objectness, offset_in(params.objectness, image, first + box, 0)));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Sieve sieve;
    open_sieve(env, &sieve, group);
    if (params.boxes_are_inner)
        sieve_across_boxes(env, &sieve);
    else
        sieve_across_classes(env, &sieve);
    for (uint box = 0; params.best_class_only && box < sieve.boxes; box++) {
        if (!is_nan(sieve.best_scores[box]))
            put_in_basket(env, &sieve, sieve.best_scores[box], box, sieve.best_classes[box]);
    }
    empty_basket(env, &sieve);
}

#include "main.h"
