// A case: one operation with its inputs, and perhaps what it should give.
#ifndef CASES_CASE_H
#define CASES_CASE_H

#include "cases/array.h"
#include "cases/attributes.h"

enum { MAX_CASE_TENSORS = 20, MAX_NAME_SIZE = 256 };

// The operation gets `view`, starting `offset` elements into `data`.
typedef struct {
    tamis_array data;
    tamis_layout view;
    int64_t offset;
    bool is_padded;   // tamis saved it with -1 for no index
    bool is_borrowed; // the data is that of the first input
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
    // Set if the case is malformed. That is then its outcome on every device.
    Failure malformed;
    tamis_op op;
    Description desc;
    Input inputs[MAX_CASE_TENSORS];
    Expectation expected;
    const char *preferred_variant; // taken where it fits the case and the device
} Case;

// Takes over a dense array as one of the inputs.
void case_set_input(Case *c, int index, tamis_array data);
// Reads one from a .npy file.
bool case_load_input(Case *c, int index, const char *path, Failure *failure);
// Makes a gather give zeros for the padding in its indices, unless wrap_negative is given.
void case_respect_padding(Case *c);
// False if the case is not valid. An output that it does not give has the type TAMIS_NONE.
bool case_infer(const Case *c, tamis_layout outputs[MAX_CASE_TENSORS]);
void case_free(Case *c);
void outcome_free(Outcome *outcome);

// The library's own string, or NULL. Neither "reference" nor "empty" is in an operation's table.
const char *find_variant(tamis_op op, const char *name);

#endif
