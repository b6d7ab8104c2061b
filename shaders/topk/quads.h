// Reads a row four at a time, or a row of entries in `list`. A quad of neighbours is always
// aligned: the few elements before the first and after the last are the row's edges. So no load has
// a test of its own, and several are in flight together.

#define MOST_EDGES 6u
// glslang makes invalid SPIR-V of a negated && between constants.
#define HAS_WIDE_LOADS ((SPEC_STRIDED | LOW_WORDS) == 0u)

STRUCT(Line)
{
    Row row;
    uint head; // elements before the first quad
    uint quads;
    bool has_entries; // always a constant
};

STRUCT(Quad)
{
    Entry a, b, c, d;
};

FUNCTION Line line_of_row(ENV, Row row)
{
    Line line;
    line.row = row;
    line.head = (0u - START(source) / SPEC_ELEMENT_BYTES - row.source_at) % 4u;
    line.head = HAS_WIDE_LOADS ? min(line.head, params.row_size) : 0u;
    line.quads = (params.row_size - line.head) / 4u;
    line.has_entries = false;
    return line;
}

FUNCTION Line line_of_blocks(ENV, uint level, uint number)
{
    uint blocks = params.levels[level].blocks.value;
    Line line;
    line.row.source_at = params.levels[level].at + number * blocks;
    line.row.result_at = 0u;
    line.head = 0u;
    line.quads = blocks / 4u;
    line.has_entries = true;
    return line;
}

FUNCTION uint count_edges(ENV, Line line)
{
    return params.row_size - 4u * line.quads;
}

FUNCTION Entry read_edge(ENV, Line line, uint edge)
{
    return read_entry(env, line.row, edge < line.head ? edge : edge + 4u * line.quads);
}

FUNCTION uint4 load_quad(ENV, Line line, uint number)
{
    uint first = line.head + 4u * number;
    if (HAS_WIDE_LOADS)
        return LOAD_ALIGNED4(source, SPEC_ELEMENT_BYTES, line.row.source_at + first);
    uint step = params.step;
    uint at = line.row.source_at + first * step;
    return UINT4(LOAD(source, SPEC_ELEMENT_BYTES, at), LOAD(source, SPEC_ELEMENT_BYTES, at + step),
                 LOAD(source, SPEC_ELEMENT_BYTES, at + 2u * step),
                 LOAD(source, SPEC_ELEMENT_BYTES, at + 3u * step));
}

FUNCTION Quad make_quad(Entry a, Entry b, Entry c, Entry d)
{
    Quad quad;
    quad.a = a;
    quad.b = b;
    quad.c = c;
    quad.d = d;
    return quad;
}

FUNCTION Quad read_quad(ENV, Line line, uint number)
{
    uint first = line.head + 4u * number;
    uint at = line.row.source_at + first;
    if (line.has_entries && WIDE)
        return make_quad(STORED_ENTRY(list, at), STORED_ENTRY(list, at + 1u),
                         STORED_ENTRY(list, at + 2u), STORED_ENTRY(list, at + 3u));
    if (line.has_entries) {
        uint4 near = QUAD(list, at / 2u);
        uint4 far = QUAD(list, at / 2u + 1u);
        return make_quad(make_entry(near.x, 0u, near.y), make_entry(near.z, 0u, near.w),
                         make_entry(far.x, 0u, far.y), make_entry(far.z, 0u, far.w));
    }
    if (WIDE)
        return make_quad(read_entry(env, line.row, first), read_entry(env, line.row, first + 1u),
                         read_entry(env, line.row, first + 2u),
                         read_entry(env, line.row, first + 3u));
    uint4 elements = load_quad(env, line, number);
    return make_quad(entry_of(env, elements.x, first), entry_of(env, elements.y, first + 1u),
                     entry_of(env, elements.z, first + 2u), entry_of(env, elements.w, first + 3u));
}

// A quad's best entry, or for elements its best key at the quad's last index. That orders quads in
// the same way, and is a bound that their best entries reach.
FUNCTION Entry best_of_quad(ENV, Line line, uint number)
{
    if (line.has_entries || WIDE) {
        Quad quad = read_quad(env, line, number);
        return better_of(better_of(quad.a, quad.b), better_of(quad.c, quad.d));
    }
    uint4 elements = load_quad(env, line, number);
    uint rank = min(min(loose_rank_of(env, elements.x), loose_rank_of(env, elements.y)),
                    min(loose_rank_of(env, elements.z), loose_rank_of(env, elements.w)));
    return make_entry(with_nans_tied(params.rank, rank), 0u, line.head + 4u * number + 3u);
}

// Of two quads in a block. Past its end, the first is read again.
FUNCTION Entry with_two_quads(ENV, Line line, Entry best, uint first, uint at, uint step)
{
    uint next = at + step;
    Entry a = best_of_quad(env, line, at < line.quads ? at : first);
    Entry b = best_of_quad(env, line, next < line.quads ? next : first);
    if (line.has_entries || WIDE)
        return better_of(best, better_of(a, b));
    best = choose(a.key < best.key, a, best);
    return choose(b.key < best.key, b, best);
}

// A block is every so-many-th quad from `first` on, which must exist.
FUNCTION Entry best_of_block(ENV, Line line, uint first, uint step)
{
    bool is_bulky = line.has_entries || !HAS_WIDE_LOADS;
    Entry best = no_entry();
    best.index = line.has_entries || WIDE ? NO_INDEX : line.head + 4u * first + 3u;
    uint at = first;
    while (!WIDE && at + (is_bulky ? 2u : 4u) * step < line.quads) {
        best = with_two_quads(env, line, best, first, at, step);
        best = with_two_quads(env, line, best, first, at + 2u * step, step);
        at += 4u * step;
        if (!is_bulky) {
            best = with_two_quads(env, line, best, first, at, step);
            best = with_two_quads(env, line, best, first, at + 2u * step, step);
            at += 4u * step;
        }
    }
    for (; at < line.quads; at += 2u * step)
        best = with_two_quads(env, line, best, first, at, step);
    return best;
}
