// RoIAlign. An invocation owns a bin of four channels, which share the work of placing its samples.
// A bin with more rows of those than a launch may take carries its sum on in `partials`.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, x) READ(1, regions) WRITE(2, y) WRITE(3, partials)
#include "roi/common.h"

#include "common/walk.h"
#include "roi/samples.h"

// `channels` are offsets from the cell.
FUNCTION float4 read_cell(ENV, uint cell, uint4 channels)
{
    uint4 four;
    if (SPEC_ADJACENT != 0u)
        four = LOAD4(x, SPEC_ELEMENT_BYTES, cell + channels.x);
    else
        four = UINT4(LOAD(x, SPEC_ELEMENT_BYTES, cell + channels.x),
                     LOAD(x, SPEC_ELEMENT_BYTES, cell + channels.y),
                     LOAD(x, SPEC_ELEMENT_BYTES, cell + channels.z),
                     LOAD(x, SPEC_ELEMENT_BYTES, cell + channels.w));
    bool is_bf16 = params.x.is_bf16 != 0u;
    return as_float4(UINT4(
        widen(four.x, SPEC_ELEMENT_BYTES, is_bf16), widen(four.y, SPEC_ELEMENT_BYTES, is_bf16),
        widen(four.z, SPEC_ELEMENT_BYTES, is_bf16), widen(four.w, SPEC_ELEMENT_BYTES, is_bf16)));
}

FUNCTION float4 between_rows(ENV, Tap down, uint column, uint4 channels)
{
    uint at = column * params.x.stride_w;
    EXACT float4 value =
        read_cell(env, at + down.low * params.x.stride_z, channels) * down.low_weight +
        read_cell(env, at + down.high * params.x.stride_z, channels) * down.high_weight;
    return value;
}

// Each row is added up on its own, which keeps the sum of a large bin accurate.
FUNCTION float4 sum_of_row(ENV, Tap down, Samples across, uint4 channels)
{
    EXACT float4 sum = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    for (uint number = across.first; number < across.end; number++) {
        Tap tap = find_tap(across, number);
        sum += between_rows(env, down, tap.low, channels) * tap.low_weight +
               between_rows(env, down, tap.high, channels) * tap.high_weight;
    }
    return sum;
}

FUNCTION void write_bin(ENV, uint4 at, float4 mean)
{
    uint to = at.w * params.y.stride_x + at.x * params.y.stride_y + at.y * params.y.stride_z +
              at.z * params.y.stride_w;
    bool is_bf16 = params.x.is_bf16 != 0u;
    uint4 bits = as_uint4(mean);
    bits = UINT4(
        narrow(bits.x, SPEC_ELEMENT_BYTES, is_bf16), narrow(bits.y, SPEC_ELEMENT_BYTES, is_bf16),
        narrow(bits.z, SPEC_ELEMENT_BYTES, is_bf16), narrow(bits.w, SPEC_ELEMENT_BYTES, is_bf16));
    uint count = min(params.channels - at.x, 4u);
    if (params.y.stride_y == 1u && count == 4u) {
        STORE4(y, SPEC_ELEMENT_BYTES, to, bits);
        return;
    }
    for (uint i = 0u; i < count; i++)
        STORE(y, SPEC_ELEMENT_BYTES, to + i * params.y.stride_y, component(bits, i));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    uint4 at = walk_to(env, item);
    float4 places = as_float4(QUAD(regions, 2u * at.w));
    uint4 counts = QUAD(regions, 2u * at.w + 1u);
    Samples down = find_samples(places.y, places.w, counts.y, at.y, params.height);
    uint rows = down.end - down.first;
    if (counts.z == ANOTHER_LAUNCHES || (params.first_row > 0u && rows <= params.first_row))
        return;
    Samples across = find_samples(places.x, places.z, counts.x, at.z, params.width);
    uint4 channels =
        four_from(at.x, params.channels - 1u) * params.x.stride_y + counts.z * params.x.stride_x;

    EXACT float4 mean = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    if (params.first_row > 0u)
        mean = as_float4(QUAD(partials, item));
    for (uint row = params.first_row; row < min(rows, params.end_row); row++)
        mean += sum_of_row(env, find_tap(down, down.first + row), across, channels);
    if (rows > params.end_row)
        SET_QUAD(QUAD(partials, item), as_uint4(mean));
    else
        write_bin(env, at, mean);
}

#include "main.h"
