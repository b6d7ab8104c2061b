// Finds the entries that reach a bound. Few quads have any, so a first look at several only marks
// those that may. The kernel has defined quad_of() and keep_survivor(), which take its `context`.

#define QUADS_AT_A_LOOK (WIDE ? 2u : 4u)

// Of the kernel's own numbering.
STRUCT(Candidates)
{
    uint first;
    uint step;
    uint end;
    uint context;
};

FUNCTION void keep_if_surviving(ENV, uint context, Entry entry, Entry bound)
{
    if (!is_better(bound, entry))
        keep_survivor(env, context, entry);
}

FUNCTION uint mark_quad(ENV, Line line, Candidates candidates, uint i, Entry bound)
{
    uint candidate = candidates.first + i * candidates.step;
    uint number = quad_of(env, candidates.context, min(candidate, candidates.end - 1u));
    Entry best = best_of_quad(env, line, min(number, line.quads - 1u));
    best.index -= line.has_entries || WIDE ? 0u : 3u;
    bool exists = candidate < candidates.end && number < line.quads;
    bool reaches = !is_better(bound, best);
    return to_uint(exists && reaches) << i;
}

FUNCTION uint mark_two(ENV, Line line, Candidates candidates, uint i, Entry bound)
{
    return mark_quad(env, line, candidates, i, bound) |
           mark_quad(env, line, candidates, i + 1u, bound);
}

FUNCTION void gather_survivors(ENV, Line line, Candidates candidates, Entry bound)
{
    for (; candidates.first < candidates.end;
         candidates.first += QUADS_AT_A_LOOK * candidates.step) {
        uint marks;
        if (!WIDE && candidates.first + 2u * candidates.step < candidates.end)
            marks = mark_two(env, line, candidates, 0u, bound) |
                    mark_two(env, line, candidates, 2u, bound);
        else
            marks = mark_two(env, line, candidates, 0u, bound);
        for (; marks != 0u; marks &= marks - 1u) {
            uint candidate = candidates.first + lowest_bit(marks) * candidates.step;
            Quad quad = read_quad(env, line, quad_of(env, candidates.context, candidate));
            keep_if_surviving(env, candidates.context, quad.a, bound);
            keep_if_surviving(env, candidates.context, quad.b, bound);
            keep_if_surviving(env, candidates.context, quad.c, bound);
            keep_if_surviving(env, candidates.context, quad.d, bound);
        }
    }
}

FUNCTION void gather_edges(ENV, Line line, uint context, uint lane, Entry bound)
{
    for (uint edge = lane; edge < count_edges(env, line); edge += GROUP_SIZE)
        keep_if_surviving(env, context, read_edge(env, line, edge), bound);
}
