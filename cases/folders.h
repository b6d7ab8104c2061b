// Runs cases, and keeps the outputs or the error of each in a folder with its name.
#ifndef CASES_FOLDERS_H
#define CASES_FOLDERS_H

#include "cases/case_list.h"
#include "cases/execute.h"

// Claims every file that they may write under `out`: see paths.h.
bool claim_cases(const CaseList *list, const char *out, Failure *failure);

// `taken` is an object with the names that have been written.
bool run_into_folder(const Target *target, const Case *c, const char *out, json_t *taken,
                     Failure *failure);

#endif
