#include "conformance/runner/check_files.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "cases/io/warnings.h"
#include "conformance/report/baseline.h"
#include "conformance/report/deqp.h"

#include <stdlib.h>

// The groups of deqp-runner can share a baseline, since each changes only its own lines.
CheckFiles check_files_place(const CheckFiles *given)
{
    const char *log = given->deqp_log;
    return (CheckFiles){.json = path_for_group(log, given->json),
                        .junit = path_for_group(log, given->junit),
                        .write_baseline = path_beside_log(log, given->write_baseline),
                        .reproduce = path_beside_log(log, given->reproduce),
                        .cache = path_beside_log(log, given->cache),
                        .deqp_log = log};
}

void check_files_free(CheckFiles *files)
{
    free((char *)files->json);
    free((char *)files->junit);
    free((char *)files->write_baseline);
    free((char *)files->reproduce);
    free((char *)files->cache);
}

static bool require_baseline(const char *path, Failure *failure)
{
    json_t *entries = json_object();
    bool is_baseline = !path || !has_contents(path) || baseline_read(path, entries, failure);
    json_decref(entries);
    return is_baseline || BLAME(failure, "--write-baseline would update this file");
}

bool check_files_reserve(const CheckFiles *files, const char *baseline_path, json_t *baseline,
                         Failure *failure)
{
    if (baseline_path && !baseline_read(baseline_path, baseline, failure))
        return false;
    bool updates_it = baseline_path && files->write_baseline &&
                      is_same_file(baseline_path, files->write_baseline);
    if (!updates_it)
        protect_input(baseline_path);
    return reserve_file("--write-baseline", files->write_baseline, failure) &&
           reserve_report("--json", files->json, failure) &&
           reserve_report("--junit", files->junit, failure) &&
           reserve_file("--deqp-log-filename", files->deqp_log, failure) &&
           require_baseline(files->write_baseline, failure);
}

// That no device could be opened is worth a report, but not the loss of an earlier one.
static bool is_due(const char *path, const Checker *checker)
{
    return path && json_array_size(checker->runs) > 0 &&
           (checker->has_opened_device || !has_contents(path));
}

static int count_failure(bool is_written, const Failure *failure)
{
    if (!is_written)
        report(failure);
    return !is_written;
}

bool check_files_finish(const CheckFiles *files, Checker *checker)
{
    const json_t *results = json_object_get(json_array_get(checker->runs, 0), "results");
    Failure failure;
    int failures = checker->has_unwritten_file;
    failures += count_failure(
        growing_file_close(&checker->deqp_log, checker->deqp_log.size ? "" : NULL, &failure),
        &failure);
    failures += count_failure(
        report_close(&checker->report, is_due(files->json, checker), &failure), &failure);
    if (is_due(files->junit, checker))
        failures += count_failure(write_printed(files->junit, print_junit, checker->runs, &failure),
                                  &failure);
    if (files->write_baseline && checker->has_opened_device)
        failures +=
            count_failure(baseline_update(files->write_baseline, results, &failure), &failure);
    return failures == 0;
}
