// The cells of x and y as lanes of f32, for the cpu family. An integer of 8 or 16 bits becomes 2^23
// plus its distance from the type's lowest. The low bits of -inf then turn back into that lowest.
//
// A SPEC_CELL_BYTES of 4 is the plain form: f32, with the lanes side by side in x and in y. The
// form with 0 takes the rest, as its parameters describe it.
#include "common/cpu_halves.h"
#include "common/cpu_vectors.h"

#define IS_PLAIN (SPEC_CELL_BYTES == 4)

STRUCT(Cells)
{
    global uchar *base;
    size_t step; // from lane to lane
    uint kind;
    uint shift, flip;
};

// Runs a statement in a copy for each kind, so that the compiler knows the kind there.
#define FOR_ITS_KIND(cells, statement)                      \
    if (IS_PLAIN || (cells).kind == CELLS_F32) {            \
        (cells).kind = CELLS_F32;                           \
        statement;                                          \
    } else if ((cells).kind == CELLS_F16) {                 \
        (cells).kind = CELLS_F16;                           \
        statement;                                          \
    } else if (AVERAGING || (cells).kind == CELLS_SHORTS) { \
        (cells).kind = CELLS_SHORTS;                        \
        statement;                                          \
    } else {                                                \
        (cells).kind = CELLS_BYTES;                         \
        statement;                                          \
    }

FUNCTION Cells open_cells(ENV, global uchar *base, uint step)
{
    const Cells cells = {base, IS_PLAIN ? 1 : step, IS_PLAIN ? CELLS_F32 : params.cell_kind,
                         params.is_bf16 ? 16 : 0, params.cell_flip};
    return cells;
}

FUNCTION uint bytes_of(Cells cells)
{
    return cells.kind == CELLS_F32 ? 4 : cells.kind == CELLS_BYTES ? 1 : 2;
}

FUNCTION global uchar *address_of(Cells cells, size_t at)
{
    return cells.base + at * bytes_of(cells);
}

FUNCTION uint8 widened(Cells cells, uint8 elements)
{
    if (cells.kind == CELLS_F32)
        return elements;
    // The flip is 0 here. Unless it is hidden so, Clang compares the f16s one by one.
    if (cells.kind == CELLS_F16)
        return widen_f16(elements) ^ (AVERAGING ? 0 : cells.flip);
    if (AVERAGING)
        return elements << 16;
    return (cells.kind == CELLS_SHORTS ? elements << cells.shift : elements) ^ cells.flip;
}

FUNCTION uint8 narrowed(Cells cells, uint8 lanes)
{
    if (cells.kind == CELLS_F32)
        return lanes;
    if (cells.kind == CELLS_F16)
        return narrow_to_f16(lanes);
    return AVERAGING ? narrow_to_bf16(lanes) : (lanes ^ cells.flip) >> cells.shift;
}

// Past `count`, the last is repeated.
FUNCTION uint8 load_apart(Cells cells, size_t at, uint count)
{
    const global uchar *from = address_of(cells, at);
    uint elements[8];
#define LOAD_EACH(type)          \
    UNROLL                       \
    for (uint i = 0; i < 8; i++) \
    elements[i] = ((const global type *)from)[min(i, count - 1) * cells.step]
    if (cells.kind == CELLS_F32)
        LOAD_EACH(uint);
    else if (cells.kind == CELLS_BYTES)
        LOAD_EACH(uchar);
    else
        LOAD_EACH(ushort);
    return widened(cells, load8_private(elements));
}

FUNCTION uint8 load_cells(Cells cells, size_t at, uint count)
{
    const global uchar *from = address_of(cells, at);
    if (count >= 8 && cells.step == 1)
        return widened(cells, load8_elements(from, bytes_of(cells)));
    if (count >= 8 && cells.step == 2 && cells.kind == CELLS_F32)
        return (uint8)(load8(from).even, load8(from + 28).odd);
    return load_apart(cells, at, count);
}

FUNCTION void store_cells(Cells cells, size_t at, uint count, uint8 lanes)
{
    global uchar *to = address_of(cells, at);
    uint elements[8];
    if (count == 8 && cells.step == 1) {
        store8_elements(to, bytes_of(cells), narrowed(cells, lanes));
        return;
    }
    store8_private(elements, narrowed(cells, lanes));
    if (count == 8 && cells.kind == CELLS_F32) {
        UNROLL
        for (uint i = 0; i < 8; i++)
            ((global uint *)to)[i * cells.step] = elements[i];
        return;
    }
    NO_UNROLL
    for (uint i = 0; i < count; i++, to += cells.step * bytes_of(cells))
        store_element(to, bytes_of(cells), elements[i]);
}
