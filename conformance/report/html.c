// Runs as one page that needs no other file and no script.
#include "conformance/report/report.h"

#include "conformance/report/columns.h"

enum { SLOWEST = 5 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<title>tamis check</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; color: #1f2328; background: white "
    "}\n"
    "table { border-collapse: collapse; margin-bottom: 1.5em }\n"
    "th, td { border: 1px solid #d0d7de; padding: .3em .7em; text-align: left; vertical-align: top "
    "}\n"
    "thead th { max-width: 16em; overflow-wrap: anywhere }\n"
    "small { color: #59636e; font-weight: normal }\n"
    ".passed { background: #dafbe1 } .failed { background: #ffebe9 } .skipped { background: "
    "#fff8c5 }\n"
    "details { margin: .2em 0 } summary { cursor: pointer } details p { margin: .3em 1.2em }\n"
    "code { background: #f6f8fa; padding: .1em .3em; overflow-wrap: anywhere }\n"
    "</style>\n<h1>tamis check</h1>\n";

// A column with no label goes by its files.
static void print_label(Draft *out, const json_t *column)
{
    const json_t *files = json_object_get(column, "files");
    if (text_in(column, "label")[0]) {
        print_escaped(out, text_in(column, "label"));
        return;
    }
    print_escaped(out, json_string_value(json_array_get(files, 0)));
    if (json_array_size(files) > 1)
        draft_print(out, " and %zu more", json_array_size(files) - 1);
}

// A case that crashed has no `op`, but a built-in one's name starts with it.
static ShortText row_of(const json_t *result)
{
    ShortText row;
    const char *name = text_in(result, text_in(result, "op")[0] ? "op" : "name");
    snprintf(row.text, sizeof row.text, "%.*s", (int)strcspn(name, "."), name);
    if (!op_named(row.text))
        snprintf(row.text, sizeof row.text, "other");
    return row;
}

static void print_column_heads(Draft *out, const json_t *columns)
{
    draft_add(out, "<table><thead><tr><th>");
    for (size_t c = 0; c < json_array_size(columns); c++) {
        const json_t *column = json_array_get(columns, c),
                     *device = json_object_get(column, "device"),
                     *limits = json_object_get(column, "limits");
        draft_add(out, "<th>");
        print_label(out, column);
        print_markup(out, "<br>%s<br><small>%s: %s<br>%s kernels, ", text_in(device, "name"),
                     text_in(device, "backend"), text_in(device, "driver"),
                     text_in(limits, "family"));
        draft_print(
            out, "groups up to %lld</small>%s",
            (long long)json_integer_value(json_object_get(limits, "group_size")),
            json_object_get(column, "complete") ? "" : "<br><span class=failed>cut short</span>");
    }
    draft_add(out, "</thead>\n");
}

// An empty `row` stands for all.
static void print_cell(Draft *out, const json_t *results, size_t column, const char *row)
{
    size_t counts[SKIPPED + 1] = {0};
    double ms = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (!row[0] || strcmp(row, row_of(result).text) == 0) {
            counts[verdict_of(result)]++;
            ms += json_number_value(json_object_get(result, "ms"));
        }
    }
    if (counts[PASSED] + counts[FAILED] + counts[SKIPPED] == 0) {
        draft_add(out, "<td>-");
        return;
    }
    draft_print(out, "<td class=%s>%zu passed",
                counts[FAILED]    ? "failed"
                : counts[SKIPPED] ? "skipped"
                                  : "passed",
                counts[PASSED]);
    for (Verdict verdict = FAILED; verdict <= SKIPPED; verdict++) {
        if (counts[verdict])
            draft_print(out, ", <a href=\"#c%zu%s\">%zu %s</a>", column, row, counts[verdict],
                        verdict == FAILED ? "failed" : "skipped");
    }
    draft_print(out, " <small>%.0f ms</small>", ms);
}

static void print_matrix(Draft *out, const json_t *columns, json_t *rows)
{
    draft_add(out,
              "<h2>Operations against drivers</h2>\n<p>Times are the sums of the cases' runs, from "
              "submit to completion, in which a driver may still be compiling.\n");
    print_column_heads(out, columns);
    json_object_set(rows, "", json_true());
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at)) {
        const char *row = json_object_iter_key(at);
        print_markup(out, "<tr><th>%s", row[0] ? row : "all");
        for (size_t c = 0; c < json_array_size(columns); c++)
            print_cell(out, json_object_get(json_array_get(columns, c), "results"), c, row);
        draft_add(out, "\n");
    }
    draft_add(out, "</table>\n");
}

static const char *class_of_status(const char *status)
{
    if (strcmp(status, "pass") == 0)
        return "passed";
    return strcmp(status, "skip") == 0 ? "skipped" : "failed";
}

static void print_changes(Draft *out, const json_t *before, const json_t *after)
{
    json_t *changes = changes_between(before, after);
    draft_add(out, "<h2>What changed from ");
    print_label(out, before);
    draft_add(out, " to ");
    print_label(out, after);
    print_markup(out, " <small>%s</small></h2>\n",
                 text_in(json_object_get(after, "device"), "name"));
    if (json_array_size(changes) == 0)
        draft_add(out, "<p>No case of both runs has another status.\n");
    else
        draft_add(out, "<table><thead><tr><th>case<th>before<th>after</thead>\n");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        const char *old = text_in(change, "before"), *now = text_in(change, "after");
        print_markup(out, "<tr><td>%s<td class=%s>%s<td class=%s>%s\n", text_in(change, "name"),
                     class_of_status(old), old, class_of_status(now), now);
    }
    if (json_array_size(changes) > 0)
        draft_add(out, "</table>\n");
    json_decref(changes);
}

static void print_probes(Draft *out, const json_t *columns)
{
    json_t *rows = json_object();
    for (size_t c = 0; c < json_array_size(columns); c++) {
        const json_t *probes = json_object_get(json_array_get(columns, c), "probes");
        for (size_t i = 0; i < json_array_size(probes); i++)
            json_object_set(rows, text_in(json_array_get(probes, i), "name"), json_true());
    }
    draft_add(
        out,
        "<h2>Probes</h2>\n<p>What a specification leaves open is information, and no failure.\n");
    print_column_heads(out, columns);
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at)) {
        print_markup(out, "<tr><th>%s", json_object_iter_key(at));
        for (size_t c = 0; c < json_array_size(columns); c++) {
            const json_t *probes = json_object_get(json_array_get(columns, c), "probes"),
                         *probe = NULL;
            for (size_t i = 0; i < json_array_size(probes); i++)
                probe = strcmp(text_in(json_array_get(probes, i), "name"),
                               json_object_iter_key(at)) == 0
                            ? json_array_get(probes, i)
                            : probe;
            print_markup(out,
                         json_is_true(json_object_get(probe, "is_fault")) ? "<td class=failed>%s"
                                                                          : "<td>%s",
                         text_in(probe, "finding"));
        }
    }
    draft_add(out, "</table>\n");
    json_decref(rows);
}

static void print_failure(Draft *out, const json_t *result)
{
    const json_t *reproducer = json_object_get(result, "reproducer");
    print_markup(out, "<details><summary><span class=%s>%s%s</span> %s</summary><p>%s",
                 verdict_of(result) == FAILED ? "failed" : "skipped",
                 json_object_get(result, "known")             ? "known "
                 : json_object_get(result, "unexpected_pass") ? "unexpected "
                                                              : "",
                 text_in(result, "status"), text_in(result, "name"), text_in(result, "message"));
    if (text_in(result, "variant")[0])
        print_markup(out, "<p>Variant: %s", text_in(result, "variant"));
    if (text_in(result, "seed")[0])
        print_markup(out, "<p>Seed: %s", text_in(result, "seed"));
    if (text_in(reproducer, "command")[0])
        print_markup(out, "<p>Shrunk to %s: %s<p><code>%s</code>", text_in(reproducer, "inputs"),
                     text_in(reproducer, "message"), text_in(reproducer, "command"));
    if (text_in(reproducer, "c_file")[0])
        print_markup(out, "<p>Without tamis: <code>%s</code>", text_in(reproducer, "c_file"));
    draft_add(out, "</details>\n");
}

static void print_slowest(Draft *out, const json_t *results)
{
    draft_add(out, "<p>Slowest:");
    double ceiling = INFINITY;
    for (int place = 0; place < SLOWEST; place++) {
        const json_t *slowest = NULL;
        double longest = 0;
        for (size_t i = 0; i < json_array_size(results); i++) {
            double ms = json_number_value(json_object_get(json_array_get(results, i), "ms"));
            slowest = ms > longest && ms < ceiling ? json_array_get(results, i) : slowest;
            longest = ms > longest && ms < ceiling ? ms : longest;
        }
        if (!slowest)
            break;
        print_markup(out, place ? ", %s" : " %s", text_in(slowest, "name"));
        draft_print(out, " <small>%.1f ms</small>", ceiling = longest);
    }
    draft_add(out, "\n");
}

static void print_details(Draft *out, const json_t *column, size_t number, json_t *rows)
{
    const json_t *results = json_object_get(column, "results"),
                 *device = json_object_get(column, "device");
    draft_print(out, "<h2 id=c%zu>", number);
    print_label(out, column);
    print_markup(out, ": %s <small>%s, tamis %s</small></h2>\n", text_in(device, "name"),
                 text_in(device, "driver"), text_in(column, "tamis"));
    print_slowest(out, results);
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at)) {
        const char *row = json_object_iter_key(at);
        bool has_title = false;
        for (size_t i = 0; i < json_array_size(results); i++) {
            const json_t *result = json_array_get(results, i);
            if (verdict_of(result) == PASSED || strcmp(row, row_of(result).text) != 0)
                continue;
            if (!has_title)
                draft_print(out, "<h3 id=c%zu%s>%s</h3>\n", number, row, row);
            has_title = true;
            print_failure(out, result);
        }
    }
}

static void print_runs(Draft *out, const json_t *runs)
{
    json_t *columns = merge_runs(runs), *rows = json_object();
    for (size_t c = 0; c < json_array_size(columns); c++) {
        const json_t *results = json_object_get(json_array_get(columns, c), "results");
        for (size_t i = 0; i < json_array_size(results); i++)
            json_object_set(rows, row_of(json_array_get(results, i)).text, json_true());
    }
    print_matrix(out, columns, rows);
    for (size_t c = 0; c < json_array_size(columns); c++) {
        if (earlier_column(columns, c))
            print_changes(out, earlier_column(columns, c), json_array_get(columns, c));
    }

    for (size_t c = 0; c < json_array_size(columns); c++)
        print_details(out, json_array_get(columns, c), c, rows);
    print_probes(out, columns);

    json_decref(columns);
    json_decref(rows);
}

void print_html(Draft *out, const json_t *whole)
{
    const json_t *notes = json_object_get(whole, "notes"), *runs = json_object_get(whole, "runs"),
                 *timings = json_object_get(whole, "timings");
    draft_add(out, head);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        print_markup(out, "<div>%s</div>\n", note ? note : "");
    }
    if (json_array_size(runs) > 0)
        print_runs(out, runs);
    if (json_array_size(timings) > 0)
        print_html_timings(out, timings);
}
