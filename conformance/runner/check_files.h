// The files that `tamis check` writes: where they go, whether they can, and ending them.
#ifndef CONFORMANCE_RUNNER_CHECK_FILES_H
#define CONFORMANCE_RUNNER_CHECK_FILES_H

#include "conformance/runner/checker.h"

// Each may be NULL.
typedef struct {
    const char *json, *junit, *write_baseline, *reproduce, *cache, *deqp_log;
} CheckFiles;

// A copy to free, in which the other paths follow the dEQP log's.
CheckFiles check_files_place(const CheckFiles *given);
void check_files_free(CheckFiles *files);

// Reserves the files, and reads the baseline if there is one. Nothing is written.
bool check_files_reserve(const CheckFiles *files, const char *baseline_path, json_t *baseline,
                         Failure *failure);

// Writes each one that it can, and prints why not for the others.
bool check_files_finish(const CheckFiles *files, Checker *checker);

#endif
