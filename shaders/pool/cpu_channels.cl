// Pooling on a CPU with a lane for each channel. A work-item owns params.per_work_item
// items, each some channels of a few outputs in a row. The channels share a window, and are pooled
// 32 at a time while they last.
//
// Built ahead up to AVX2: SPEC_CELL_BYTES=0,4 SPEC_MODE=MODE_AVERAGE,MODE_MAX,MODE_MAX_INDEXED
// Built ahead up to AVX2: SPEC_CELL_BYTES=0,4 SPEC_MODE=MODE_AVERAGE SPEC_FORM=FORM_IN_BLOCKS
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

// That form is for a large average, to keep its chains of additions short.
#define IN_BLOCKS (SPEC_FORM == FORM_IN_BLOCKS)

// `vectors` is a constant at each call, so that the accumulators are registers.
FUNCTION int8 pool_channels(ENV, Cells x, Output place, Window d, Window h, Window w, uint vectors,
                            uint count, bool mends)
{
    Pooled pooled[4], total[4];
    UNROLL
    for (uint v = 0; v < 4; v++)
        pooled[v] = total[v] = nothing_pooled();
    uint dilation = params.windows[2].dilation, in_block = 0;
    size_t step = dilation * params.axes[WIDTH].x_stride;
    for (uint i = 0; i < d.count; i++) {
        uint depth = d.first + i * params.windows[0].dilation;
        for (uint j = 0; j < h.count; j++) {
            uint height = h.first + j * params.windows[1].dilation;
            size_t from = x_offset(env, place, depth, height, w.first);
            uint position = position_in_plane(env, depth, height, w.first);
            NO_UNROLL
            for (uint k = 0; k < w.count; k++, from += step, position += dilation) {
                bool ends_block = IN_BLOCKS && ++in_block % CPU_CHAIN == 0;
                UNROLL
                for (uint v = 0; v < 4; v++) {
                    if (v >= vectors)
                        break;
                    uint8 cells = load_cells(x, from + 8 * v * x.step, count);
                    pooled[v] = combine(pooled[v], pooled_cells(cells, (uint8)position, mends));
                    if (ends_block) {
                        total[v] = combine(total[v], pooled[v]);
                        pooled[v] = nothing_pooled();
                    }
                }
            }
        }
    }
    Cells y = open_cells(env, POINTER(uchar, y), params.axes[CHANNEL].y_stride);
    y.kind = x.kind;
    uint y_at = y_offset(env, place);
    int8 broken = 0;
    UNROLL
    for (uint v = 0; v < 4; v++, place.at[CHANNEL] += 8) {
        if (v < vectors)
            broken |= write_pooled(env, y, place, y_at + 8 * v * y.step, count,
                                   IN_BLOCKS ? combine(total[v], pooled[v]) : pooled[v],
                                   cells_counted(d, h, w), mends);
    }
    return broken;
}

// Returns the lanes that need mending.
FUNCTION int8 pool_vectors(ENV, Cells x, Output *place, Window d, Window h, Window w, uint end)
{
    int8 broken = 0;
    for (; place->at[CHANNEL] + 32 <= end; place->at[CHANNEL] += 32)
        broken |= pool_channels(env, x, *place, d, h, w, 4, 8, false);
    for (; place->at[CHANNEL] + 8 <= end; place->at[CHANNEL] += 8)
        broken |= pool_channels(env, x, *place, d, h, w, 1, 8, false);
    return broken;
}

FUNCTION void pool_output(ENV, Output place, Window d, Window h)
{
    Cells x = open_cells(env, POINTER(uchar, x), params.axes[CHANNEL].x_stride);
    const Window w = find_window(env, WIDTH, place.at[WIDTH]);
    const uint start = place.at[CHANNEL];
    const uint end = min(start + params.chunk_channels, params.axes[CHANNEL].extent);
    int8 broken = 0;
    if (x.step == 1) {
        x.step = 1;
        FOR_ITS_KIND(x, broken = pool_vectors(env, x, &place, d, h, w, end))
    } else if (x.step == 2 && x.kind == CELLS_F32) {
        x.step = 2;
        x.kind = CELLS_F32;
        broken = pool_vectors(env, x, &place, d, h, w, end);
    }
    for (; place.at[CHANNEL] < end; place.at[CHANNEL] += 8)
        broken |= pool_channels(env, x, place, d, h, w, 1, min(8u, end - place.at[CHANNEL]), false);
    for (place.at[CHANNEL] = start; any_of(broken) && place.at[CHANNEL] < end;
         place.at[CHANNEL] += 8)
        pool_channels(env, x, place, d, h, w, 1, min(8u, end - place.at[CHANNEL]), true);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_work_item;
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, true);
        const Window d = find_window(env, DEPTH, place.at[DEPTH]);
        const Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
        const uint end = min(place.at[WIDTH] + params.chunk_columns, params.axes[WIDTH].extent);
        for (; place.at[WIDTH] < end; place.at[WIDTH]++)
            pool_output(env, place, d, h);
    }
}

#include "main.h"
