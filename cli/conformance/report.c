#include "cli/conformance/report.h"

#include "cli/cases/files.h"
#include "cli/cases/text_files.h"
#include "cli/conformance/session.h"

#include <errno.h>
#include <stdlib.h>

enum { VERSION = 1, FLAGS = JSON_REAL_PRECISION(4) };

Verdict verdict_of(const json_t *result)
{
    if (has_status(result, "skip") || json_is_true(json_object_get(result, "known")))
        return SKIPPED;
    return has_status(result, "pass") && !json_is_true(json_object_get(result, "unexpected_pass"))
               ? PASSED
               : FAILED;
}

// Closes the open brackets, and leaves the next write to replace that.
static void write_ending(ReportFile *report, const char *ending)
{
    report->end = ftell(report->file);
    fputs(ending, report->file);
    fseek(report->file, report->end, SEEK_SET);
}

bool report_open(ReportFile *report, const char *path, Failure *failure)
{
    *report = (ReportFile){fopen(path, "wb")};
    if (!report->file || fseek(report->file, 0, SEEK_SET) != 0)
        return REJECT(failure, "cannot write %s: %s", path, strerror(errno));
    fprintf(report->file, "{\"format\": \"tamis-report\", \"version\": %d, \"runs\": [", VERSION);
    write_ending(report, "]}\n");
    return true;
}

void report_begin_run(ReportFile *report, const json_t *run)
{
    if (!report->file)
        return;
    fputs(report->runs++ ? ",\n{" : "\n{", report->file);
    json_dumpf(run, report->file, FLAGS | JSON_EMBED);
    fputs(", \"results\": [", report->file);
    report->results = 0;
    write_ending(report, "]}]}\n");
}

void report_add_result(ReportFile *report, const json_t *result)
{
    if (!report->file)
        return;
    fputs(report->results++ ? ",\n" : "\n", report->file);
    report->latest = ftell(report->file);
    report_amend_result(report, result);
}

void report_amend_result(ReportFile *report, const json_t *result)
{
    if (!report->file)
        return;
    fseek(report->file, report->latest, SEEK_SET);
    json_dumpf(result, report->file, FLAGS);
    write_ending(report, "]}]}\n");
}

void report_end_run(ReportFile *report)
{
    if (!report->file)
        return;
    fputs("\n], \"complete\": true}", report->file);
    write_ending(report, "]}\n");
}

bool report_close(ReportFile *report, const char *path, Failure *failure)
{
    if (!report->file)
        return true;
    bool has_failed = ferror(report->file);
    return (fclose(report->file) == 0 && !has_failed) ||
           REJECT(failure, "cannot write %s: %s", path, strerror(errno));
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

bool report_read(const char *path, json_t *runs, Failure *failure)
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
    if (is_read)
        json_array_extend(runs, own);
    json_decref(root);
    return is_read;
}

static void print_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_escaped(out, value);
    fputc('"', out);
}

static void print_test_case(FILE *out, const json_t *run, const json_t *result)
{
    fputs("    <testcase", out);
    print_attribute(out, "classname", text_in(json_object_get(run, "device"), "id"));
    print_attribute(out, "name", text_in(result, "name"));
    fprintf(out, " time=\"%.6f\">", json_number_value(json_object_get(result, "ms")) / 1e3);
    if (verdict_of(result) != PASSED) {
        fputs(verdict_of(result) == FAILED ? "<failure" : "<skipped", out);
        print_attribute(out, "message", text_in(result, "message"));
        fputs("/>", out);
    }
    fputs("</testcase>\n", out);
}

void print_junit(FILE *out, const json_t *runs)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    for (size_t number = 0; number < json_array_size(runs); number++) {
        const json_t *run = json_array_get(runs, number),
                     *results = json_object_get(run, "results");
        size_t counts[SKIPPED + 1] = {0};
        for (size_t i = 0; i < json_array_size(results); i++)
            counts[verdict_of(json_array_get(results, i))]++;
        fputs("  <testsuite", out);
        print_attribute(out, "name", text_in(json_object_get(run, "device"), "name"));
        fprintf(out, " tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\">\n", json_array_size(results),
                counts[FAILED], counts[SKIPPED]);
        for (size_t i = 0; i < json_array_size(results); i++)
            print_test_case(out, run, json_array_get(results, i));
        fputs("  </testsuite>\n", out);
    }
    fputs("</testsuites>\n", out);
}

bool write_printed(const char *path, void (*print)(FILE *out, const json_t *runs),
                   const json_t *runs, Failure *failure)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print(out, runs);
    bool written = (out && fclose(out) == 0) || REJECT(failure, "out of memory");
    written = written && write_whole_file(path, text, size, "", 0, failure);
    free(text);
    return written;
}
