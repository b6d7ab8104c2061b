// Reads the levels that a launch has bound, in the buffers `first`, `extra` and `third`. With no
// binding left for the list of candidates, that is within `work`.

STRUCT(Cell)
{
    uint level; // of those that are bound
    uint row;
    uint column;
    uint at; // of its first number
};

FUNCTION Cell find_cell(ENV, uint image, uint box)
{
    Cell cell;
    cell.level =
        to_uint(box >= params.levels[1].first_box) + to_uint(box >= params.levels[2].first_box);
    uint number = box - params.levels[cell.level].first_box;
    cell.row = divide(number, params.levels[cell.level].width);
    cell.column = number - cell.row * params.levels[cell.level].width.value;
    cell.at = offset_in(params.levels[cell.level].form, image, cell.column, 0u) +
              cell.row * params.levels[cell.level].row_stride;
    return cell;
}

#define LOAD_EACH(name, bytes, at)                                                         \
    UINT4(LOAD(name, bytes, (at).x), LOAD(name, bytes, (at).y), LOAD(name, bytes, (at).z), \
          LOAD(name, bytes, (at).w))

FUNCTION uint4 load_from_level(ENV, uint level, uint bytes, uint4 at)
{
    if (level == 0u)
        return LOAD_EACH(first, bytes, at);
    if (level == 1u)
        return LOAD_EACH(extra, bytes, at);
    return LOAD_EACH(third, bytes, at);
}

FUNCTION real4 read_from_level(ENV, uint level, uint4 at)
{
    NmsInput form = params.levels[level].form;
#ifdef IN_F64
    if (form.bytes == 8u) {
        uint4 low = load_from_level(env, level, 4u, 2u * at);
        uint4 high = load_from_level(env, level, 4u, 2u * at + 1u);
        return REAL4(F64(high.x, low.x), F64(high.y, low.y), F64(high.z, low.z),
                     F64(high.w, low.w));
    }
#endif
    uint4 four = load_from_level(env, level, form.bytes, at);
    bool is_bf16 = form.kind == NUMBER_BF16;
    if (form.bytes == 2u)
        four = UINT4(widen(four.x, 2u, is_bf16), widen(four.y, 2u, is_bf16),
                     widen(four.z, 2u, is_bf16), widen(four.w, 2u, is_bf16));
    if (form.bytes == 1u)
        four = UINT4(dequantized(form, four.x), dequantized(form, four.y),
                     dequantized(form, four.z), dequantized(form, four.w));
    return REAL4(as_real(BITS_OF_FLOAT(four.x)), as_real(BITS_OF_FLOAT(four.y)),
                 as_real(BITS_OF_FLOAT(four.z)), as_real(BITS_OF_FLOAT(four.w)));
}

// A cell's classes or numbers, which are `lane_stride` apart within a pack.
FUNCTION real4 read_numbers(ENV, Cell cell, uint4 numbers, uint lane_stride)
{
    return read_from_level(env, cell.level,
                           cell.at + (numbers >> 2) * params.levels[cell.level].pack_stride +
                               (numbers & 3u) * lane_stride);
}

FUNCTION real lane_of(real4 four, uint lane)
{
    real x = four.x, y = four.y, z = four.z, w = four.w;
    real low = (lane & 1u) != 0u ? y : x;
    real high = (lane & 1u) != 0u ? w : z;
    return (lane & 2u) != 0u ? high : low;
}
