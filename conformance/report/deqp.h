// What deqp-runner expects of a test program, beyond the lines that console.h prints.
#ifndef CONFORMANCE_REPORT_DEQP_H
#define CONFORMANCE_REPORT_DEQP_H

#include "cases/io/text.h"

// The runner kills a program that is silent for 60 s. A reproducer's C file, and waiting for a
// process that has been killed, may each add a few seconds to this.
enum { DEQP_TIMEOUT_SECONDS = 40 };

// The runner asks about the driver with three cases that are in no list: PREFIX.info.renderer,
// .version and .extensions.
bool is_info_case(const char *name);
// Such a case always passes. `described` is the answer of session_describe().
json_t *answer_info_case(const char *name, const json_t *described);

// Pass, Fail, NotSupported, Crash or Timeout.
const char *deqp_status(const json_t *result);
// What goes with that word.
const char *deqp_detail(const json_t *result);
// The result's part of a log, to free.
char *deqp_log_entry(const json_t *result);

// The runner starts many groups at once, in the program's folder, and tells them apart only by
// their logs. These give paths to free, or NULL for NULL. With no log, the path is as it was.
char *path_beside_log(const char *log, const char *path);
// The same, with the log's name before the file's.
char *path_for_group(const char *log, const char *path);

#endif
