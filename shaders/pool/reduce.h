// Pooling of large windows. A team of invocations owns a part of one window: each pools every
// team-th cell of it, and a tree in shared memory combines them. Short chains of additions also
// keep an average accurate.
//
// A window of several parts is written as partial results. A second launch, in FORM_FROM_PARTIALS,
// then finds those in place of x and pools them in the same way.
//
// The kernel says what is pooled, with nothing_pooled(), pool_found(), combine() and
// write_pooled().

#define FROM_PARTIALS (SPEC_FORM == FORM_FROM_PARTIALS)

FUNCTION Pooled pool_partials(ENV, Output place, uint member)
{
    Pooled pooled = nothing_pooled(env);
    uint first = y_offset(env, place) * params.part_cells;
    for (uint part = member; part < params.part_cells; part += params.team)
        pooled = combine(pooled, PARTIAL(x, first + part));
    return pooled;
}

FUNCTION Pooled with_cell_before(ENV, Pooled pooled, uint2 start, uint2 step, uint cell, uint end)
{
    Pooled more = combine(pooled, pool_found(env, start + min(cell, end - 1u) * step));
    return cell < end ? more : pooled;
}

FUNCTION Pooled pool_part(ENV, Output place, Window d, Window h, Window w, uint part, uint member)
{
    Pooled pooled = nothing_pooled(env);
    uint first = part * params.part_cells;
    uint end = min(first + params.part_cells, d.count * h.count * w.count);
    uint cell = first + member;
    // A window that is one line needs no division, and has four loads in flight.
    uint2 start = find_cell(env, place, d, h, w, 0u);
    uint2 step = UINT2(params.axes[WIDTH].x_stride, 1u) * params.windows[2].dilation;
    for (; end <= w.count && cell < end; cell += 4u * params.team) {
        pooled = with_cell_before(env, pooled, start, step, cell, end);
        pooled = with_cell_before(env, pooled, start, step, cell + params.team, end);
        pooled = with_cell_before(env, pooled, start, step, cell + 2u * params.team, end);
        pooled = with_cell_before(env, pooled, start, step, cell + 3u * params.team, end);
    }
    for (; cell < end; cell += params.team)
        pooled = combine(pooled, pool_found(env, find_cell(env, place, d, h, w, cell)));
    return pooled;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    // Neighbouring lanes read neighbouring memory: cells of one window, or else channels.
    uint teams = GROUP_SIZE / params.team;
    bool interleaved = params.channels_last != 0u && !FROM_PARTIALS;
    uint abreast = interleaved ? teams : params.team;
    uint inner = lane & (abreast - 1u);
    uint outer = lane / abreast;
    uint member = interleaved ? outer : inner;
    uint task = group * teams + (interleaved ? inner : outer);
    uint part = task / params.items;
    bool working = part < params.parts;

    Output place = find_output(env, task - part * params.items, params.channels_last != 0u);
    Window d = find_window(env, DEPTH, place.at[DEPTH]);
    Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
    Window w = find_window(env, WIDTH, place.at[WIDTH]);
    Pooled pooled = nothing_pooled(env);
    if (working)
        pooled = FROM_PARTIALS ? pool_partials(env, place, member)
                               : pool_part(env, place, d, h, w, part, member);

    // Each member publishes once, in the step in which it drops out.
    for (uint half_team = params.team / 2u; half_team > 0u; half_team /= 2u) {
        if (member >= half_team && member < 2u * half_team)
            lds.pooled[lane] = pooled;
        group_barrier();
        if (member < half_team)
            pooled = combine(pooled, lds.pooled[lane + half_team * (interleaved ? teams : 1u)]);
    }

    if (working && member == 0u) {
        uint y_at = y_offset(env, place);
        if (params.partial_pitch != 0u)
            SET_PARTIAL(PARTIAL(y, y_at * params.partial_pitch + params.first_part + part), pooled);
        else
            write_pooled(env, place, y_at, pooled, d, h, w);
    }
}
