// Reads case files, whose format docs/cli.md gives.
#ifndef CASES_CASE_FILE_H
#define CASES_CASE_FILE_H

#include "cases/case.h"

typedef struct {
    json_t *cases;
    const char *path;
    size_t count;
} CaseFile;

bool case_file_open(CaseFile *file, const char *path, Failure *failure);
void case_file_close(CaseFile *file);
// Protects the file, and every file that its cases name: see paths.h.
void case_file_protect(const CaseFile *file);
// NULL if it has none that is legal.
const char *case_file_name(const CaseFile *file, size_t index);
// 0 if it names none that is known.
tamis_op case_file_op(const CaseFile *file, size_t index);
// Always gives a case, to be freed; see Case.malformed.
void case_file_read(const CaseFile *file, size_t index, Case *c);
bool case_file_read_expectation(const CaseFile *file, size_t index, Case *c, Failure *failure);

#endif
