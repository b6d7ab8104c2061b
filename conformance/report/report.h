// Reports, whose format docs/conformance.md gives. A run is one device's part of one check.
#ifndef CONFORMANCE_REPORT_REPORT_H
#define CONFORMANCE_REPORT_REPORT_H

#include "cases/io/draft.h"
#include "conformance/report/growing_file.h"
#include "conformance/report/result.h"

// A JSON report that is whole on disk after each result. With no path, the calls do nothing.
typedef struct {
    GrowingFile file;
    size_t latest; // where the latest result starts
    int runs, results;
} ReportFile;

void report_open(ReportFile *report, const char *path);
// `run` has no results yet. Nothing is on disk before the first run that has opened its device.
void report_begin_run(ReportFile *report, const json_t *run, bool has_device);
void report_add_result(ReportFile *report, const json_t *result);
// Writes the latest result again.
void report_amend_result(ReportFile *report, const json_t *result);
void report_end_run(ReportFile *report);
bool report_close(ReportFile *report, bool is_wanted, Failure *failure);

// A whole report, with empty lists of `runs`, `timings` and `notes`.
json_t *report_create(void);
// Adds the file's lists to a report's. Each run gets the path as its `files`.
bool report_read(const char *path, json_t *whole, Failure *failure);

// As reserve_file(), but it refuses a case file, whose name follows the option when that of the
// report has been forgotten.
bool reserve_report(const char *option, const char *path, Failure *failure);

void print_report(Draft *out, const json_t *whole);
void print_html(Draft *out, const json_t *whole);
void print_html_timings(Draft *out, const json_t *timings);
void print_junit(Draft *out, const json_t *runs);
bool write_printed(const char *path, void (*print)(Draft *out, const json_t *json),
                   const json_t *json, Failure *failure);

#endif
