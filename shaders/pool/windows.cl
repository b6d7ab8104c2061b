// Pooling of small windows, each read cell by cell. An invocation owns neighbours on the output's
// innermost axis. In FORM_CHANNELS_LAST it owns four channels, which share a
// window and are loaded together. Otherwise it owns one word of the output.
//
// In FORM_MENDING, y holds f32 averages already, and this only mends those that overflowed.
#include "prelude.h"

#include "pool/geometry.h"
#include "pool/pooled.h"

#include "pool/quads.h"

#define CHANNELS_LAST (SPEC_FORM == FORM_CHANNELS_LAST)
#define ONLY_MENDS (SPEC_FORM == FORM_MENDING)
#define CHANNELS (CHANNELS_LAST ? 4u : 1u)
#define COLUMNS (CHANNELS_LAST ? 1u : COLUMNS_IN_WORD)

FUNCTION Pooled4 pool_window(ENV, Output place, Window d, Window h, Window w, uint count)
{
    Pooled4 pooled = nothing_pooled4(env);
    uint dilation = params.windows[2].dilation;
    uint real = CHANNELS_LAST ? low_bits(count) : 1u;
    for (uint i = 0u; i < d.count; i++) {
        uint depth = d.first + i * params.windows[0].dilation;
        for (uint j = 0u; j < h.count; j++) {
            uint height = h.first + j * params.windows[1].dilation;
            uint at = x_offset(env, place, depth, height, w.first);
            uint position = position_in_plane(env, depth, height, w.first);
            for (uint k = 0u; k < w.count; k++) {
                pooled = combine4(pooled, read_pooled4(env, at, params.axes[CHANNEL].x_stride, real,
                                                       position, 0u));
                at += dilation * params.axes[WIDTH].x_stride;
                position += dilation;
            }
        }
    }
    return pooled;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    Output place = find_output(env, item, CHANNELS_LAST);
    uint count = CHANNELS_LAST ? min(4u, params.axes[CHANNEL].extent - place.at[CHANNEL])
                               : min(COLUMNS, params.axes[WIDTH].extent - place.at[WIDTH]);
    uint y_at = y_offset(env, place);
    Window d = find_window(env, DEPTH, place.at[DEPTH]);
    Window h = find_window(env, HEIGHT, place.at[HEIGHT]);

    uint4 values = UINT4(ONLY_MENDS ? WORD(y, y_at) : 0u, 0u, 0u, 0u);
    for (uint column = 0u; !ONLY_MENDS && column < COLUMNS && column < count; column++) {
        Window w = find_window(env, WIDTH, place.at[WIDTH] + column);
        Pooled4 channels = pool_window(env, place, d, h, w, count);
        UNROLL
        for (uint c = 0u; c < CHANNELS; c++) {
            uint value = finish(env, pooled_at(channels, c), cells_counted(d, h, w));
            values = with_component(values, column + c, value);
            Output channel = place;
            channel.at[CHANNEL] += c;
            if (INDEXING && c < count)
                write_index(env, y_at + column + c,
                            index_of(env, channel, pooled_at(channels, c).y));
        }
    }
    write_values(env, y_at, mend_averages(env, place, CHANNELS_LAST, values, count), count);
}

#include "main.h"
