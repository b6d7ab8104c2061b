#include "conformance/report/columns.h"

#include "conformance/report/report.h"

static bool is_same(const json_t *a, const json_t *b, const char *key)
{
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);
    return first == second || json_equal(first, second);
}

// From each name to its status. Of a case that ran many times, a failure counts.
static json_t *statuses_of(const json_t *run)
{
    const json_t *results = json_object_get(run, "results");
    json_t *statuses = json_object();
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (failure_word(result) || !json_object_get(statuses, text_in(result, "name")))
            json_object_set(statuses, text_in(result, "name"), json_object_get(result, "status"));
    }
    return statuses;
}

// Every part of a check may have these.
static bool is_about_device(const char *name)
{
    return strncmp(name, "device.", 7) == 0 || strncmp(name, "probe.", 6) == 0;
}

static bool has_any_case(const json_t *statuses, const json_t *run)
{
    const json_t *results = json_object_get(run, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *name = text_in(json_array_get(results, i), "name");
        if (json_object_get(statuses, name) && !is_about_device(name))
            return true;
    }
    return false;
}

static bool is_part_of(const json_t *run, const json_t *column, const json_t *statuses)
{
    static const char *const keys[] = {"device", "limits", "tamis", "variant", "label"};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (!is_same(run, column, keys[i]))
            return false;
    }
    return !has_any_case(statuses, run);
}

static void join(json_t *column, const json_t *run)
{
    json_array_extend(json_object_get(column, "results"), json_object_get(run, "results"));
    json_array_extend(json_object_get(column, "files"), json_object_get(run, "files"));
    if (!json_object_get(run, "complete"))
        json_object_del(column, "complete");
}

json_t *merge_runs(const json_t *runs)
{
    json_t *columns = json_array(), *statuses = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        size_t c = 0;
        while (c < json_array_size(columns) &&
               !is_part_of(run, json_array_get(columns, c), json_array_get(statuses, c)))
            c++;
        if (c < json_array_size(columns)) {
            join(json_array_get(columns, c), run);
            json_object_update_new(json_array_get(statuses, c), statuses_of(run));
        } else {
            json_array_append_new(columns, json_deep_copy(run));
            json_array_append_new(statuses, statuses_of(run));
        }
    }
    json_decref(statuses);
    return columns;
}

const json_t *earlier_column(const json_t *columns, size_t index)
{
    const json_t *device = json_object_get(json_array_get(columns, index), "device");
    while (index-- > 0) {
        const json_t *other = json_object_get(json_array_get(columns, index), "device");
        if (is_same(device, other, "backend") && is_same(device, other, "name"))
            return json_array_get(columns, index);
    }
    return NULL;
}

json_t *changes_between(const json_t *before, const json_t *after)
{
    json_t *old = statuses_of(before), *now = statuses_of(after), *changes = json_array();
    for (void *at = json_object_iter(now); at; at = json_object_iter_next(now, at)) {
        const char *name = json_object_iter_key(at);
        if (json_object_get(old, name) && !is_same(old, now, name))
            json_array_append_new(changes,
                                  json_pack("{ss, ss, ss}", "name", name, "before",
                                            text_in(old, name), "after", text_in(now, name)));
    }
    json_decref(old);
    json_decref(now);
    return changes;
}
