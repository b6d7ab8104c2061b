// Which cases a check runs: from files or from the built-in suite, narrowed by names and shards.
#ifndef CONFORMANCE_RUNNER_SELECTION_H
#define CONFORMANCE_RUNNER_SELECTION_H

#include "cases/case_list.h"

typedef struct {
    char *name;
    const CaseFile *file; // NULL for a built-in case
    size_t index;
} Entry;

typedef struct {
    const char *include, *exclude; // globs with commas between them, or NULL
    const char *deqp_cases;        // more globs that a name must match, or NULL
    const char *names_path;        // a file of names, in place of all the built-in ones
    bool is_quick;
    bool lacks_f64;       // by choice, so the built-in cases that need it are left out
    size_t shard, shards; // from 0
} Filter;

typedef struct {
    Entry *entries;
    size_t count;
    size_t info_count; // of these, the questions about the driver: see deqp.h
} Selection;

bool select_cases(const CaseList *files, const Filter *filter, Selection *selection,
                  Failure *failure);
void selection_free(Selection *selection);

// Always gives a case, to be freed. False if it cannot be judged.
bool load_entry(const Entry *entry, uint64_t seed, Case *c, Failure *failure);

#endif
