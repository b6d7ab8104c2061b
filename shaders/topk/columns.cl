// lanes.cl for k of 1 or 2, where rows lie side by side. An invocation owns four, so that one load
// has an element of each.
#include "prelude.h"

#include "topk/entry.h"

#include "topk/kept.h"

STRUCT(Columns)
{
    Kept a, b, c, d;
};

// Past the row `last`, that one is read again.
FUNCTION Columns with_position(ENV, Columns best, Row row, uint last, bool is_aligned,
                               uint position)
{
    uint at = row.source_at + position * params.step;
    uint4 elements;
    if (is_aligned)
        elements = LOAD_ALIGNED4(source, SPEC_ELEMENT_BYTES, at);
    else
        elements = UINT4(LOAD(source, SPEC_ELEMENT_BYTES, at),
                         LOAD(source, SPEC_ELEMENT_BYTES, at + min(last, 1u)),
                         LOAD(source, SPEC_ELEMENT_BYTES, at + min(last, 2u)),
                         LOAD(source, SPEC_ELEMENT_BYTES, at + last));
    best.a = with_entry(best.a, entry_of(env, elements.x, position), true);
    best.b = with_entry(best.b, entry_of(env, elements.y, position), true);
    best.c = with_entry(best.c, entry_of(env, elements.z, position), true);
    best.d = with_entry(best.d, entry_of(env, elements.w, position), true);
    return best;
}

FUNCTION Columns with_four(ENV, Columns best, Row row, uint last, bool is_aligned, uint end)
{
    UNROLL
    for (uint i = 1u; i <= 4u; i++)
        best = with_position(env, best, row, last, is_aligned, end - i);
    return best;
}

FUNCTION void write_column(ENV, Row row, uint i, Kept kept)
{
    row.source_at += i;
    row.result_at += i * params.walk[0].stride_y;
    write_kept(env, row, kept);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    uint outer = divide(item, params.parts);
    uint first = 4u * (item - outer * params.parts.value);
    uint abreast = params.walk[0].size.value;
    if (outer * abreast >= params.rows)
        return;
    Row row = find_row(env, outer * abreast + first);
    uint last = min(abreast - first - 1u, 3u);
    bool is_aligned = last == 3u && params.step % 4u == 0u &&
                      IS_ALIGNED4(source, SPEC_ELEMENT_BYTES, row.source_at);

    Columns best;
    best.a = nothing_kept();
    best.b = best.a;
    best.c = best.a;
    best.d = best.a;
    uint left = params.row_size;
    for (; is_aligned && left >= 8u; left -= 8u) {
        best = with_four(env, best, row, last, true, left);
        best = with_four(env, best, row, last, true, left - 4u);
    }
    for (; left >= 4u; left -= 4u)
        best = with_four(env, best, row, last, false, left);
    for (; left > 0u; left--)
        best = with_position(env, best, row, last, false, left - 1u);

    write_column(env, row, 0u, best.a);
    if (last >= 1u)
        write_column(env, row, 1u, best.b);
    if (last >= 2u)
        write_column(env, row, 2u, best.c);
    if (last >= 3u)
        write_column(env, row, 3u, best.d);
}

#include "main.h"
