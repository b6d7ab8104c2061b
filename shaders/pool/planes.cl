// Global pooling of small planes that follow each other in memory. A group owns
// params.per_group of them. It copies those to shared memory with wide loads, whatever their
// size; then a team of invocations pools each.
#include "prelude.h"

#include "common/params.h"
#include "pool/params.h"

STRUCT(Staged)
{
    uint4 cells[STAGED_CELLS / 4u];
    uint2 pooled[GROUP_SIZE];
};

#define Shared Staged
#include "pool/geometry.h"
#include "pool/pooled.h"

// Cell i of the planes goes to word `skew` + i, so that a quad is aligned on both sides.
FUNCTION void stage_cells(ENV, uint first, uint count, uint skew, uint lane)
{
    uint begin = min(divide_up(skew, 4u) * 4u, skew + count);
    uint quads = (skew + count - begin) / 4u;
    bool are_few = quads <= 2u * GROUP_SIZE;
    for (uint quad = begin / 4u + lane; are_few && quad < begin / 4u + quads; quad += GROUP_SIZE)
        SET_SHARED_QUAD(lds.cells[quad],
                        LOAD_ALIGNED4(x, SPEC_CELL_BYTES, first - skew + 4u * quad));
    for (uint quad = lane; !are_few && quad < quads; quad += 8u * GROUP_SIZE) {
        // Past the last, an invocation takes its first again.
#define NTH(i) (begin / 4u + (quad + i * GROUP_SIZE < quads ? quad + i * GROUP_SIZE : quad))
#define READ_NTH(name, i) \
    uint4 name = LOAD_ALIGNED4(x, SPEC_CELL_BYTES, first - skew + 4u * NTH(i));
#define KEEP_NTH(name, i) SET_SHARED_QUAD(lds.cells[NTH(i)], name);
#define EACH_OF_EIGHT(DO) \
    DO(a, 0u) DO(b, 1u) DO(c, 2u) DO(d, 3u) DO(e, 4u) DO(f, 5u) DO(g, 6u) DO(h, 7u)
        EACH_OF_EIGHT(READ_NTH)
        EACH_OF_EIGHT(KEEP_NTH)
    }
    // Two lanes may not write to one quad.
    for (uint end = lane; end < 2u; end += GROUP_SIZE) {
        for (uint at = end == 0u ? skew : begin + 4u * quads;
             at < (end == 0u ? begin : skew + count); at++)
            SHARED_WORD(lds.cells, at) = LOAD(x, SPEC_CELL_BYTES, first - skew + at);
    }
}

FUNCTION uint2 with_cell(ENV, uint2 pooled, uint start, uint cell)
{
    return combine(pooled, pooled_cell(env, SHARED_WORD(lds.cells, start + cell), cell));
}

FUNCTION uint2 pool_share(ENV, uint start, uint member)
{
    uint size = params.windows[2].size;
    uint team = params.team;
    uint2 pooled = nothing_pooled(env);
    uint cell = member;
    for (; cell + 3u * team < size; cell += 4u * team) {
        pooled = with_cell(env, with_cell(env, pooled, start, cell), start, cell + team);
        pooled = with_cell(env, with_cell(env, pooled, start, cell + 2u * team), start,
                           cell + 3u * team);
    }
    for (; cell < size; cell += team)
        pooled = with_cell(env, pooled, start, cell);
    return pooled;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint size = params.windows[2].size;
    uint first = group * params.per_group;
    uint planes = min(params.per_group, params.items - first);
    uint skew = (START(x) / SPEC_CELL_BYTES + first * size) % 4u;
    stage_cells(env, first * size, planes * size, skew, lane);
    group_barrier();

    uint plane = lane >> params.team_shift;
    if (plane < planes)
        SET_SHARED_PAIR(lds.pooled[lane],
                        pool_share(env, skew + plane * size, lane & (params.team - 1u)));
    group_barrier();

    if (lane < planes) {
        uint2 pooled = lds.pooled[lane * params.team];
        for (uint member = 1u; member < params.team; member++)
            pooled = combine(pooled, lds.pooled[lane * params.team + member]);
        Output place = find_output(env, first + lane, false);
        uint y_at = y_offset(env, place);
        STORE(y, SPEC_CELL_BYTES, y_at, finish_safely(env, pooled, to_float(size)));
        if (INDEXING)
            write_index(env, y_at, index_of(env, place, pooled.y));
    }
}

#include "main.h"
