// Works out where each box's samples lie. An invocation owns a box. One that gives zeros has no
// samples, and belongs to the first image.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, batch_indices) WRITE(2, regions)
#include "roi/common.h"

#include "common/wide.h"

STRUCT(Stretch)
{
    float low;
    float step;
    uint samples;
};

FUNCTION Stretch find_stretch(ENV, uint at, uint bins)
{
    float shift = params.is_aligned != 0u ? 0.5f : 0.0f;
    float first = FLOAT_AT(boxes, at);
    float second = FLOAT_AT(boxes, at + 2u * params.boxes.stride_y);
    Stretch stretch;
    stretch.low = horner(first, params.scale, -shift);
    EXACT float side = horner(second, params.scale, -shift) - stretch.low;
    bool is_usable = is_finite(first) && is_finite(second) && is_finite(side);
    side = params.is_aligned != 0u ? side : fmax(side, 1.0f);
    stretch.step = exact_quotient(flushed(side), to_float(bins));
    float within = fmin(fmax(stretch.step, 0.0f), to_float(MOST_ROI_SAMPLES));
    uint cells = to_uint(within) + to_uint(to_float(to_uint(within)) < within);
    stretch.samples = !is_usable ? 0u : params.ratio != 0u ? params.ratio : cells;
    return stretch;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint box = group * GROUP_SIZE + lane;
    if (box >= params.box_count)
        return;
    uint at = box * params.index_stride * params.index_words;
    uint image = WORD(batch_indices, at);
    uint high = params.index_words == 2u ? WORD(batch_indices, at + 1u) : 0u;
    Stretch across = find_stretch(env, box * params.boxes.stride_x, params.columns);
    Stretch down =
        find_stretch(env, box * params.boxes.stride_x + params.boxes.stride_y, params.rows);
    bool has_samples =
        high == 0u && image < params.all_images && min(across.samples, down.samples) > 0u;
    image = has_samples ? image : 0u;
    image = image - params.first_image < max(params.images, 1u) ? image - params.first_image
                                                                : ANOTHER_LAUNCHES;
    uint4 places = as_uint4(FLOAT4(across.low, down.low, across.step, down.step));
    SET_QUAD(QUAD(regions, 2u * box), places & (has_samples ? ~0u : 0u));
    SET_QUAD(QUAD(regions, 2u * box + 1u),
             UINT4(has_samples ? across.samples : 0u, has_samples ? down.samples : 0u, image, 0u));
}

#include "main.h"
