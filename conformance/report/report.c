#include "conformance/report/report.h"

#include "cases/io/files.h"
#include "cases/io/text_files.h"

#include <stdlib.h>

enum { VERSION = 1, FLAGS = JSON_REAL_PRECISION(4) };

// What closes the brackets that are open.
static const char within_run[] = "]}]}\n", between_runs[] = "]}\n";

// A change that growing_file_append() cannot make.
static void rewrite(ReportFile *report, size_t kept_size, const char *text, const char *ending)
{
    growing_file_stage(&report->file, kept_size, text);
    if (report->file.is_open)
        growing_file_publish(&report->file, ending);
}

void report_open(ReportFile *report, const char *path)
{
    *report = (ReportFile){.file.path = path};
    char *start =
        format_text("{\"format\": \"tamis-report\", \"version\": %d, \"runs\": [", VERSION);
    growing_file_stage(&report->file, 0, start);
    free(start);
}

void report_begin_run(ReportFile *report, const json_t *run, bool has_device)
{
    char *fields = or_exit(json_dumps(run, FLAGS | JSON_EMBED));
    char *text = format_text("%s\n{%s, \"results\": [", report->runs++ ? "," : "", fields);
    growing_file_stage(&report->file, report->file.size, text);
    if (has_device || report->file.is_open)
        growing_file_publish(&report->file, within_run);
    report->results = 0;
    free(text);
    free(fields);
}

// Every result but a run's first follows a comma.
static char *text_of_result(const ReportFile *report, const json_t *result)
{
    char *json = or_exit(json_dumps(result, FLAGS));
    char *text = format_text("%s\n%s", report->results > 1 ? "," : "", json);
    free(json);
    return text;
}

void report_add_result(ReportFile *report, const json_t *result)
{
    report->latest = report->file.size;
    // A reader may miss a result that is added as it reads, but must not meet a comma first.
    if (++report->results == 1) {
        report_amend_result(report, result);
        return;
    }
    char *text = text_of_result(report, result);
    growing_file_append(&report->file, text, within_run);
    free(text);
}

void report_amend_result(ReportFile *report, const json_t *result)
{
    char *text = text_of_result(report, result);
    rewrite(report, report->latest, text, within_run);
    free(text);
}

void report_end_run(ReportFile *report)
{
    rewrite(report, report->file.size, "\n], \"complete\": true}", between_runs);
}

bool report_close(ReportFile *report, bool is_wanted, Failure *failure)
{
    return growing_file_close(&report->file, is_wanted ? between_runs : NULL, failure);
}

static bool is_run(json_t *run)
{
    json_t *results = json_object_get(run, "results");
    bool is_whole = json_is_array(results) &&
                    json_unpack(run, "{s{ss}}", "device", "name", &(const char *){0}) == 0;
    for (size_t i = 0; i < json_array_size(results) && is_whole; i++)
        is_whole = text_in(json_array_get(results, i), "name")[0] &&
                   text_in(json_array_get(results, i), "status")[0];
    return is_whole;
}

json_t *report_create(void)
{
    return json_pack("{ss, si, s[], s[], s[]}", "format", "tamis-report", "version", VERSION,
                     "notes", "timings", "runs");
}

bool reserve_report(const char *option, const char *path, Failure *failure)
{
    if (!reserve_file(option, path, failure))
        return false;
    json_t *root = path && has_contents(path) ? json_load_file(path, 0, NULL) : NULL;
    bool has_cases = json_object_get(json_is_array(root) ? json_array_get(root, 0) : root, "op");
    json_decref(root);
    return !has_cases || REJECT(failure, "%s would replace %s, which is a case file", option, path);
}

void print_report(Draft *out, const json_t *whole)
{
    char *text = or_exit(json_dumps(whole, FLAGS | JSON_INDENT(1)));
    draft_print(out, "%s\n", text);
    free(text);
}

bool report_read(const char *path, json_t *whole, Failure *failure)
{
    json_t *root = read_json(path, failure), *own = json_object_get(root, "runs");
    if (!root)
        return false;
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    bool is_read = (strcmp(text_in(root, "format"), "tamis-report") == 0 && version > 0 &&
                    json_is_array(own)) ||
                   REJECT(failure, "%s is not a report of tamis check --json", path);
    if (is_read && version > VERSION)
        is_read = REJECT(failure, "%s has version %lld, but tamis %s reads up to %d", path,
                         (long long)version, tamis_version(), VERSION);
    for (size_t i = 0; i < json_array_size(own) && is_read; i++)
        is_read =
            is_run(json_array_get(own, i)) ||
            REJECT(failure, "%s: run %zu lacks a device, or a result lacks its name or status",
                   path, i + 1);
    for (size_t i = 0; i < json_array_size(own) && is_read; i++) {
        json_object_set_new(json_array_get(own, i), "files", json_pack("[o]", text_as_json(path)));
    }
    static const char *const lists[] = {"runs", "timings", "notes"};
    for (int i = 0; i < COUNT_OF(lists) && is_read; i++)
        json_array_extend(json_object_get(whole, lists[i]), json_object_get(root, lists[i]));
    json_decref(root);
    return is_read;
}

bool write_printed(const char *path, void (*print)(Draft *out, const json_t *json),
                   const json_t *json, Failure *failure)
{
    Draft draft = {0};
    print(&draft, json);
    char *text = draft_end(&draft);
    bool written = write_whole_file(path, text, draft.size, "", 0, failure);
    free(text);
    return written;
}
