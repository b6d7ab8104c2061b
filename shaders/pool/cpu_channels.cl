// f32 pooling with channels last, on a CPU. A work-item owns params.per_work_item items, each some
// channels of one output position. They share a window, and are pooled 32 at a time while they
// last.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

// That form is for a large average, to keep its chains of additions short.
#define IN_BLOCKS (SPEC_FORM == FORM_IN_BLOCKS)

// `vectors` is a constant at each call, so that the accumulators are registers.
FUNCTION int8 pool_channels(ENV, Output place, Window d, Window h, Window w, uint vectors,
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
            const global uint *from =
                POINTER(uint, x) + x_offset(env, place, depth, height, w.first);
            uint position = position_in_plane(env, depth, height, w.first);
            for (uint k = 0; k < w.count; k++, from += step, position += dilation) {
                bool ends_block = IN_BLOCKS && ++in_block % CPU_CHAIN == 0;
                UNROLL
                for (uint v = 0; v < 4; v++) {
                    if (v >= vectors)
                        break;
                    uint8 cells = count < 8 ? load_some(from, count) : load8(from + 8 * v);
                    pooled[v] = combine(pooled[v], pooled_cells(cells, (uint8)position, mends));
                    if (ends_block) {
                        total[v] = combine(total[v], pooled[v]);
                        pooled[v] = nothing_pooled();
                    }
                }
            }
        }
    }
    uint y_at = y_offset(env, place);
    int8 broken = 0;
    UNROLL
    for (uint v = 0; v < 4; v++, place.at[CHANNEL] += 8) {
        if (v < vectors)
            broken |= write_pooled(env, place, y_at + 8 * v, count,
                                   IN_BLOCKS ? combine(total[v], pooled[v]) : pooled[v],
                                   cells_counted(d, h, w), mends);
    }
    return broken;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_work_item;
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, true);
        Window d = find_window(env, DEPTH, place.at[DEPTH]);
        Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
        Window w = find_window(env, WIDTH, place.at[WIDTH]);
        uint end = min(place.at[CHANNEL] + params.chunk_channels, params.axes[CHANNEL].extent);
        const uint start = place.at[CHANNEL];
        int8 broken = 0;
        for (; place.at[CHANNEL] + 32 <= end; place.at[CHANNEL] += 32)
            broken |= pool_channels(env, place, d, h, w, 4, 8, false);
        for (; place.at[CHANNEL] < end; place.at[CHANNEL] += 8)
            broken |=
                pool_channels(env, place, d, h, w, 1, min(8u, end - place.at[CHANNEL]), false);
        for (place.at[CHANNEL] = start; any_of(broken) && place.at[CHANNEL] < end;
             place.at[CHANNEL] += 8)
            pool_channels(env, place, d, h, w, 1, min(8u, end - place.at[CHANNEL]), true);
    }
}

#include "main.h"
