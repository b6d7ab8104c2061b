// Sums the prototypes, weighted by a detection's coefficients, in the cells that its box needs.
//
// Built ahead: SPEC_ELEMENT_BYTES=2,4
#include "prelude.h"

#define BUFFERS(READ, WRITE) \
    READ(0, prototypes) READ(1, coefficients) READ(2, regions) WRITE(3, logits)
#include "masks/common.h"

FUNCTION float read_cell(ENV, uint at)
{
    return as_float(widen(LOAD(prototypes, SPEC_ELEMENT_BYTES, at), SPEC_ELEMENT_BYTES,
                          params.prototypes.is_bf16 != 0u));
}

FUNCTION float4 sum_four(ENV, Span span, uint4 columns)
{
    uint4 at = span.image * params.prototypes.stride_x + span.row * params.prototypes.stride_z +
               columns * params.prototypes.stride_w;
    uint weight_at =
        span.image * params.coefficients.stride_x +
        (span.detection - span.image * params.each.value) * params.coefficients.stride_y;
    EXACT float4 sum = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    for (uint channel = 0u; channel < params.channels; channel++) {
        sum += FLOAT4(read_cell(env, at.x), read_cell(env, at.y), read_cell(env, at.z),
                      read_cell(env, at.w)) *
               FLOAT_AT(coefficients, weight_at);
        at += params.prototypes.stride_y;
        weight_at += params.coefficients.stride_z;
    }
    return sum;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    Span span = find_span(env, item);
    uint4 cells = CELLS(span.detection);
    if (span.row < cells.y || span.row >= cells.w)
        return;
    uint row_at = (span.detection * params.cells_down + span.row) * params.cells_across;
    uint end = min(span.first + params.span, cells.z);
    for (uint first = max(span.first, cells.x); first < end; first += 4u) {
        uint4 columns = four_from(first, end - 1u);
        uint4 sums = as_uint4(sum_four(env, span, columns));
        WORD(logits, row_at + columns.x) = sums.x;
        WORD(logits, row_at + columns.y) = sums.y;
        WORD(logits, row_at + columns.z) = sums.z;
        WORD(logits, row_at + columns.w) = sums.w;
    }
}

#include "main.h"
