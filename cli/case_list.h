// The cases of all the files on a command line, one after another.
#ifndef CLI_CASE_LIST_H
#define CLI_CASE_LIST_H

#include "cli/options.h"

typedef struct {
    CaseFile *files;
    int file_count;
    int file;    // of the current case
    size_t next; // one past its index there
} CaseList;

// Parses every file first, and exits if one cannot be read: no work is done on half a list. From
// then on, all that the cases read is protected.
CaseList case_list_open(const Arguments *arguments);
void case_list_close(CaseList *list);

// False at the end. Otherwise the caller frees the case.
bool case_list_next(CaseList *list, Case *c);

// Prints "PREFIX NAME: text" for the current case, or its place if it has no name.
void case_list_print(const CaseList *list, const Case *c, FILE *out, const char *prefix,
                     const char *text);

#endif
