// A case: one operation with its inputs, and perhaps what it should give.
#ifndef CLI_CASES_CASE_H
#define CLI_CASES_CASE_H

#include "cli/cases/array.h"
#include "cli/cases/attributes.h"

enum { MAX_CASE_TENSORS = 8, MAX_NAME_SIZE = 256 };

// The operation gets `view`, starting `offset` elements into `data`.
typedef struct {
    tamis_array data;
    tamis_layout view;
    int64_t offset;
} Input;

// What running a case gave. The outputs are there if the status is TAMIS_OK or TAMIS_INDEX.
typedef struct {
    Failure failure;
    tamis_array outputs[MAX_CASE_TENSORS];
    const char *variant; // NULL if there was no plan
    double ms;           // of the run alone
} Outcome;

typedef struct {
    bool given; // else the host reference is the judge
    Outcome outcome;
    bool has_tolerance;
    double absolute, relative;
} Expectation;

typedef struct {
    char name[MAX_NAME_SIZE]; // empty if the file gives none that is legal
    tamis_op op;
    AnyDesc desc;
    Input inputs[MAX_CASE_TENSORS];
    // Set if the case is malformed. That is then its outcome on every device.
    Failure malformed;
    Expectation expected;
    const char *preferred_variant; // taken where it fits the case and the device
} Case;

// Takes over a dense array as one of the inputs.
void case_set_input(Case *c, int index, tamis_array data);
void case_free(Case *c);
void outcome_free(Outcome *outcome);

typedef struct {
    json_t *cases;
    const char *path;
    size_t count;
} CaseFile;

bool case_file_open(CaseFile *file, const char *path, Failure *failure);
void case_file_close(CaseFile *file);
// NULL if it has none that is legal.
const char *case_file_name(const CaseFile *file, size_t index);
// Always gives a case, to be freed; see Case.malformed.
void case_file_read(const CaseFile *file, size_t index, Case *c);
bool case_file_read_expectation(const CaseFile *file, size_t index, Case *c, Failure *failure);

// The library's own string, or NULL. Neither "reference" nor "empty" is in an operation's table.
const char *find_variant(tamis_op op, const char *name);

#endif
