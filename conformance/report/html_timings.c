// The page's table of timings: a row for each workload, and a column for each device and peer.
#include "conformance/report/report.h"

static double wall_ms(const json_t *timing)
{
    return json_number_value(json_object_get(timing, "wall_ms"));
}

static bool is_peer(const json_t *timing)
{
    return json_is_true(json_object_get(timing, "is_peer"));
}

// `row` maps each runner to its timing. Infinite where no peer has a time.
static double fastest_peer_ms(json_t *row)
{
    double fastest = INFINITY;
    for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
        const json_t *timing = json_object_iter_value(at);
        if (is_peer(timing) && wall_ms(timing) > 0)
            fastest = fmin(fastest, wall_ms(timing));
    }
    return fastest;
}

static void print_cell(Draft *out, const json_t *timing, double peer_ms)
{
    const json_t *device_ms = json_object_get(timing, "device_ms");
    if (!(wall_ms(timing) > 0)) {
        print_markup(out, timing ? "<td class=failed>%s" : "<td>-", text_in(timing, "message"));
        return;
    }
    draft_print(out, "<td>%.4g", wall_ms(timing));
    if (device_ms)
        draft_print(out, " (%.4g)", json_number_value(device_ms));
    if (!is_peer(timing) && isfinite(peer_ms))
        draft_print(out, " <b>%.2fx</b>", peer_ms / wall_ms(timing));
    print_markup(out, " <small>%s</small>", text_in(timing, "variant"));
}

void print_html_timings(Draft *out, const json_t *timings)
{
    json_t *rows = json_object(), *runners = json_object();
    for (size_t i = 0; i < json_array_size(timings); i++) {
        json_t *timing = json_array_get(timings, i);
        const char *name = text_in(timing, "name"), *runner = text_in(timing, "runner");
        json_object_update_missing_new(rows, json_pack("{s{}}", name));
        json_object_set(json_object_get(rows, name), runner, timing);
        json_object_set(runners, runner, json_true());
    }
    draft_add(out, "<h2>Speed</h2>\n<p>Median ms from submit to completion, with the inputs on the "
                   "device. In brackets is the time by the device's own timestamps, and in bold "
                   "the fastest peer's time over ours.\n<table><thead><tr><th>");
    for (void *at = json_object_iter(runners); at; at = json_object_iter_next(runners, at))
        print_markup(out, "<th>%s", json_object_iter_key(at));
    draft_add(out, "</thead>\n");
    for (void *name = json_object_iter(rows); name; name = json_object_iter_next(rows, name)) {
        json_t *row = json_object_iter_value(name);
        print_markup(out, "<tr><th>%s", json_object_iter_key(name));
        for (void *at = json_object_iter(runners); at; at = json_object_iter_next(runners, at))
            print_cell(out, json_object_get(row, json_object_iter_key(at)), fastest_peer_ms(row));
        draft_add(out, "\n");
    }
    draft_add(out, "</table>\n");
    json_decref(rows);
    json_decref(runners);
}
