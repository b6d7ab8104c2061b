// The cases of several files, one after another.
#ifndef CASES_CASE_LIST_H
#define CASES_CASE_LIST_H

#include "cases/case_file.h"

typedef struct {
    CaseFile *files;
    int file_count;
    int file;    // of the current case
    size_t next; // one past its index there
} CaseList;

// Parses every file first, so that no work is done on half a list. From then on, all that the cases
// read is protected.
bool case_list_open(CaseList *list, char *const *paths, int count, Failure *failure);
void case_list_close(CaseList *list);

// False at the end. Otherwise the caller frees the case.
bool case_list_next(CaseList *list, Case *c);

// Prints "PREFIX NAME: text" for the current case, or its place if it has no name.
void case_list_print(const CaseList *list, const Case *c, FILE *out, const char *prefix,
                     const char *text);

#endif
