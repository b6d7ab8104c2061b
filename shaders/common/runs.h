// Finds an entry's place among sorted runs in `list`, by a binary search in each. The searches go
// in step, so that their loads are in flight together.

// They start `span` apart, from `first` to before `end`. Each has at most `longest` entries.
STRUCT(Runs)
{
    uint first;
    uint end;
    uint span;
    uint longest;
};

// Only the best `k` of a run are in order.
FUNCTION Runs make_runs(uint first, uint count, uint span, uint k)
{
    Runs runs;
    runs.first = first;
    runs.end = first + count;
    runs.span = min(span, count);
    runs.longest = min(runs.span, k);
    return runs;
}

// A run that does not exist starts at the end, and is empty.
FUNCTION uint start_of_run(Runs runs, uint run)
{
    return min(runs.first + run * runs.span, runs.end);
}

// `better` entries of the run are known to be, and this tries `step` more.
FUNCTION uint probe_run(ENV, Runs runs, Entry entry, uint run, uint better, uint step)
{
    uint start = start_of_run(runs, run);
    uint more = min(better + step, min(runs.longest, runs.end - start));
    uint at = more > 0u ? start + more - 1u : runs.first;
    return is_better(STORED_ENTRY(list, at), entry) ? more : better;
}

FUNCTION uint4 probe_four(ENV, Runs runs, Entry entry, uint run, uint4 better, uint step)
{
    return UINT4(probe_run(env, runs, entry, run, better.x, step),
                 probe_run(env, runs, entry, run + 1u, better.y, step),
                 probe_run(env, runs, entry, run + 2u, better.z, step),
                 probe_run(env, runs, entry, run + 3u, better.w, step));
}

// How many entries are better than the one from `at`. It stops counting at `enough`.
FUNCTION uint count_better(ENV, Runs runs, Entry entry, uint at, uint enough)
{
    if (runs.end - runs.first == runs.span)
        return at - runs.first;
    uint total = 0u;
    uint first_step = 0x80000000u >> clz(runs.longest);
    for (; runs.first < runs.end && total < enough; runs.first = start_of_run(runs, 8u)) {
        uint4 near = UINT4(0u, 0u, 0u, 0u);
        uint4 far = near;
        uint step = first_step;
        for (; step > 0u && start_of_run(runs, 4u) < runs.end; step /= 2u) {
            near = probe_four(env, runs, entry, 0u, near, step);
            far = probe_four(env, runs, entry, 4u, far, step);
        }
        for (; step > 0u; step /= 2u)
            near = probe_four(env, runs, entry, 0u, near, step);
        near += far;
        total += near.x + near.y + near.z + near.w;
    }
    return total;
}
