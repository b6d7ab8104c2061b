// Pooling of small windows, each read cell by cell. An invocation owns neighbours on the output's
// innermost axis. SPEC_FORM is 1 with channels last: it then owns four channels, which share a
// window and are loaded together. Otherwise it owns one word of the output.
#include "prelude.h"

#include "pool/geometry.h"
#include "pool/pooled.h"

#define CHANNELS_LAST (SPEC_FORM != 0u)
#define CHANNELS (CHANNELS_LAST ? 4u : 1u)
#define COLUMNS (CHANNELS_LAST ? 1u : 4u / SPEC_CELL_BYTES)

STRUCT(Channels)
{
    uint2 pooled[4];
};

// Past the last channel, that one is repeated.
FUNCTION uint4 read_channels(ENV, uint at, uint count)
{
    uint stride = params.axes[CHANNEL].x_stride;
    if (CHANNELS_LAST && count == 4u && stride == 1u)
        return LOAD4(x, SPEC_CELL_BYTES, at);
    uint first = LOAD(x, SPEC_CELL_BYTES, at);
    if (!CHANNELS_LAST)
        return UINT4(first, first, first, first);
    return UINT4(first, LOAD(x, SPEC_CELL_BYTES, at + min(1u, count - 1u) * stride),
                 LOAD(x, SPEC_CELL_BYTES, at + min(2u, count - 1u) * stride),
                 LOAD(x, SPEC_CELL_BYTES, at + (count - 1u) * stride));
}

FUNCTION Channels pool_window(ENV, Output place, Window d, Window h, Window w, uint count)
{
    Channels channels;
    UNROLL
    for (uint c = 0u; c < 4u; c++)
        channels.pooled[c] = nothing_pooled(env);
    uint dilation = params.windows[2].dilation;
    for (uint i = 0u; i < d.count; i++) {
        uint depth = d.first + i * params.windows[0].dilation;
        for (uint j = 0u; j < h.count; j++) {
            uint height = h.first + j * params.windows[1].dilation;
            uint at = x_offset(env, place, depth, height, w.first);
            uint position = position_in_plane(env, depth, height, w.first);
            for (uint k = 0u; k < w.count; k++) {
                uint4 cells = read_channels(env, at, count);
                UNROLL
                for (uint c = 0u; c < CHANNELS; c++)
                    channels.pooled[c] = combine(channels.pooled[c],
                                                 pooled_cell(env, component(cells, c), position));
                at += dilation * params.axes[WIDTH].x_stride;
                position += dilation;
            }
        }
    }
    return channels;
}

FUNCTION void write_values(ENV, uint y_at, uint4 values, uint count)
{
    uint bits = 8u * SPEC_CELL_BYTES;
    if (count == 4u) {
        STORE4(y, SPEC_CELL_BYTES, y_at, values);
    } else if (bits == 16u && count == 2u && (START(y) + y_at * 2u) % 4u == 0u) {
        WORD_AT_BYTE(y, y_at * 2u) = values.x | values.y << 16;
    } else {
        for (uint i = 0u; i < count; i++)
            STORE(y, SPEC_CELL_BYTES, y_at + i, component(values, i));
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    Output place = find_output(env, item, CHANNELS_LAST);
    uint count = min(params.chunk, CHANNELS_LAST ? params.axes[CHANNEL].extent - place.at[CHANNEL]
                                                 : params.axes[WIDTH].extent - place.at[WIDTH]);
    uint y_at = y_offset(env, place);
    Window d = find_window(env, DEPTH, place.at[DEPTH]);
    Window h = find_window(env, HEIGHT, place.at[HEIGHT]);

    uint4 values = UINT4(0u, 0u, 0u, 0u);
    for (uint column = 0u; column < COLUMNS && column < count; column++) {
        Window w = find_window(env, WIDTH, place.at[WIDTH] + column);
        Channels channels = pool_window(env, place, d, h, w, count);
        UNROLL
        for (uint c = 0u; c < CHANNELS; c++) {
            uint value = finish(env, channels.pooled[c], cells_counted(d, h, w));
            values = with_component(values, column + c, value);
            Output channel = place;
            channel.at[CHANNEL] += c;
            if (INDEXING && c < count)
                write_index(env, y_at + column + c, index_of(env, channel, channels.pooled[c].y));
        }
    }
    write_values(env, y_at, values, count);
}

#include "main.h"
