// pooled.h for four neighbours at a time.

#define COLUMNS_IN_WORD (4u / SPEC_CELL_BYTES)

STRUCT(Pooled4)
{
    uint4 values;
    uint4 positions;
};

FUNCTION Pooled4 make_pooled4(uint4 values, uint4 positions)
{
    Pooled4 pooled;
    pooled.values = values;
    pooled.positions = INDEXING ? positions : UINT4(0u, 0u, 0u, 0u);
    return pooled;
}

FUNCTION Pooled4 join_pooled(uint2 a, uint2 b, uint2 c, uint2 d)
{
    return make_pooled4(UINT4(a.x, b.x, c.x, d.x), UINT4(a.y, b.y, c.y, d.y));
}

FUNCTION uint2 pooled_at(Pooled4 pooled, uint i)
{
    return UINT2(component(pooled.values, i), component(pooled.positions, i));
}

FUNCTION Pooled4 nothing_pooled4(ENV)
{
    uint2 nothing = nothing_pooled(env);
    return join_pooled(nothing, nothing, nothing, nothing);
}

FUNCTION Pooled4 combine4_as(Pooled4 a, Pooled4 b, bool is_in_order)
{
    return join_pooled(combine_as(pooled_at(a, 0u), pooled_at(b, 0u), is_in_order),
                       combine_as(pooled_at(a, 1u), pooled_at(b, 1u), is_in_order),
                       combine_as(pooled_at(a, 2u), pooled_at(b, 2u), is_in_order),
                       combine_as(pooled_at(a, 3u), pooled_at(b, 3u), is_in_order));
}

FUNCTION Pooled4 combine4(Pooled4 a, Pooled4 b)
{
    return combine4_as(a, b, false);
}

FUNCTION Pooled4 pooled_cells(ENV, uint4 elements, uint position, uint position_step)
{
    return join_pooled(pooled_cell(env, elements.x, position),
                       pooled_cell(env, elements.y, position + position_step),
                       pooled_cell(env, elements.z, position + 2u * position_step),
                       pooled_cell(env, elements.w, position + 3u * position_step));
}

FUNCTION Pooled4 moved_left(Pooled4 four, uint2 last)
{
    return join_pooled(pooled_at(four, 1u), pooled_at(four, 2u), pooled_at(four, 3u), last);
}

FUNCTION uint2 cell_if_real(ENV, uint real, uint element, uint position)
{
    return real != 0u ? pooled_cell(env, element, position) : nothing_pooled(env);
}

// Four cells of x, `step` apart. `real` has a bit for each of them that exists.
FUNCTION Pooled4 read_pooled4(ENV, uint at, uint step, uint real, uint position, uint position_step)
{
    uint4 elements = UINT4(0u, 0u, 0u, 0u);
    if (real == 15u && step == 1u && IS_ALIGNED4(x, SPEC_CELL_BYTES, at)) {
        elements = LOAD_ALIGNED4(x, SPEC_CELL_BYTES, at);
    } else {
        UNROLL
        for (uint i = 0u; i < 4u; i++) {
            if ((real >> i & 1u) != 0u)
                elements = with_component(elements, i, LOAD(x, SPEC_CELL_BYTES, at + i * step));
        }
    }
    return join_pooled(cell_if_real(env, real & 1u, elements.x, position),
                       cell_if_real(env, real & 2u, elements.y, position + position_step),
                       cell_if_real(env, real & 4u, elements.z, position + 2u * position_step),
                       cell_if_real(env, real & 8u, elements.w, position + 3u * position_step));
}

FUNCTION uint exponent_bits(ENV)
{
    uint of_half = params.is_bf16 != 0u ? 0x7f80u : 0x7c00u;
    return SPEC_CELL_BYTES == 4u ? 0x7f800000u : of_half;
}

// Quicker than find_broken(), as it also counts outputs that do not exist.
FUNCTION bool may_be_broken(ENV, uint4 values)
{
    uint exponent = exponent_bits(env);
    uint4 own = values & exponent;
    bool has_full_exponent = max(max(own.x, own.y), max(own.z, own.w)) == exponent;
    return AVERAGING && has_full_exponent;
}

// Quads carry no shrunk sums, so an average that is not finite must be taken again. A bit for each.
FUNCTION uint find_broken(ENV, uint4 values, uint count)
{
    uint exponent = exponent_bits(env);
    uint broken = 0u;
    UNROLL
    for (uint i = 0u; i < 4u; i++)
        broken |= to_uint((component(values, i) & exponent) == exponent) << i;
    return AVERAGING ? broken & low_bits(count) : 0u;
}

// Cell by cell. The outputs are neighbours from `first` on: channels, or else columns.
FUNCTION uint4 average_again(ENV, Output first, bool are_channels, uint4 values, uint broken)
{
    for (; broken != 0u; broken &= broken - 1u) {
        uint i = lowest_bit(broken);
        Output place = first;
        place.at[CHANNEL] += are_channels ? i : 0u;
        place.at[WIDTH] += are_channels ? 0u : i;
        // A compiler that knew this to be 0 would hold these parameters from their first use on.
        int zero = to_int(i / 4u);
        Window d = find_window(env, DEPTH + zero, place.at[DEPTH]);
        Window h = find_window(env, HEIGHT + zero, place.at[HEIGHT]);
        Window w = find_window(env, WIDTH + zero, place.at[WIDTH]);
        uint2 pooled = nothing_pooled(env);
        // The first NaN settles it.
        for (uint cell = 0u;
             cell < d.count * h.count * w.count && (pooled.y & 0x7fffffffu) <= 0x7f800000u; cell++)
            pooled = combine(pooled, pool_found(env, find_cell(env, place, d, h, w, cell)));
        values = with_component(values, i, finish_safely(env, pooled, cells_counted(d, h, w)));
    }
    return values;
}

FUNCTION uint4 mend_averages(ENV, Output first, bool are_channels, uint4 values, uint count)
{
    return average_again(env, first, are_channels, values, find_broken(env, values, count));
}

#define WRITE_WORDS(name, at, words, count) \
    WORD(name, at) = words.x;               \
    if (count > 1u)                         \
        WORD(name, at + 1u) = words.y;      \
    if (count > 2u)                         \
        WORD(name, at + 2u) = words.z;      \
    if (count > 3u)                         \
    WORD(name, at + 3u) = words.w

FUNCTION uint none_if(uint position)
{
    return position == NO_INDEX ? NO_INDEX : 0u;
}

// The first `count`, of which there is at least one, are neighbours in y.
FUNCTION void write_values(ENV, uint y_at, uint4 values, uint count)
{
    if (count == 4u && IS_ALIGNED4(y, SPEC_CELL_BYTES, y_at)) {
        STORE_ALIGNED4(y, SPEC_CELL_BYTES, y_at, values);
    } else if (SPEC_CELL_BYTES == 2u && count == 4u) {
        // A whole word costs Vulkan no atomics.
        bool is_odd = (START(y) / 2u + y_at) % 2u != 0u;
        WORD_AT_BYTE(y, (y_at + (is_odd ? 1u : 0u)) * 2u) =
            is_odd ? values.y | values.z << 16 : values.x | values.y << 16;
        if (is_odd) {
            STORE(y, 2u, y_at, values.x);
            STORE(y, 2u, y_at + 3u, values.w);
        } else {
            WORD_AT_BYTE(y, y_at * 2u + 4u) = values.z | values.w << 16;
        }
    } else if (SPEC_CELL_BYTES == 2u && count == 2u && (START(y) + y_at * 2u) % 4u == 0u) {
        WORD_AT_BYTE(y, y_at * 2u) = values.x | values.y << 16;
    } else if (SPEC_CELL_BYTES == 4u) {
        WRITE_WORDS(y, y_at, values, count);
    } else {
        for (uint i = 0u; i < count; i++)
            STORE(y, SPEC_CELL_BYTES, y_at + i, component(values, i));
    }
}

// Likewise. The planes of the four are `plane_step` apart.
FUNCTION void write_indices(ENV, uint y_at, uint plane_index, uint plane_step, uint4 positions,
                            uint count)
{
    if (params.column_major_width != 0u ||
        (params.index_words != 1u && (count < 4u || (START(indices) / 8u + y_at) % 2u != 0u))) {
        for (uint i = 0u; i < count; i++)
            write_index(env, y_at + i,
                        index_in(env, plane_index + i * plane_step, component(positions, i)));
        return;
    }
    uint4 none = UINT4(none_if(positions.x), none_if(positions.y), none_if(positions.z),
                       none_if(positions.w));
    uint4 found =
        (plane_index + UINT4(0u, 1u, 2u, 3u) * plane_step + positions * params.index_cell_stride) |
        none;
    if (params.index_words != 1u) {
        SET_QUAD(QUAD_AT_BYTE(indices, 8u * y_at), UINT4(found.x, none.x, found.y, none.y));
        SET_QUAD(QUAD_AT_BYTE(indices, 8u * y_at + 16u), UINT4(found.z, none.z, found.w, none.w));
    } else if (count == 4u && IS_ALIGNED4(indices, 4u, y_at)) {
        STORE_ALIGNED4(indices, 4u, y_at, found);
    } else {
        WRITE_WORDS(indices, y_at, found, count);
    }
}

FUNCTION void write_averages_again(ENV, Output first, bool are_channels, uint count)
{
    uint4 values = average_again(env, first, are_channels, UINT4(0u, 0u, 0u, 0u), low_bits(count));
    write_values(env, y_offset(env, first), values, count);
}
