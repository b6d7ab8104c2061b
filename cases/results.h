// A case's outputs as files. A folder of them holds those of one run.
#ifndef CASES_RESULTS_H
#define CASES_RESULTS_H

#include "cases/case.h"

// FOLDER/OUTPUT.npy, to free.
char *output_path(const char *folder, tamis_op op, size_t output);

// Claims the file of each output that a valid case gives: see paths.h.
bool claim_outputs(const char *folder, const Case *c, Failure *failure);

// A case's folder is its own. One that the user names may serve each step of a pipeline.
typedef enum { FOLDER_OF_CASE, FOLDER_OF_USER } FolderKind;

// Writes each output that the outcome has, and then removes those of an earlier run that would be
// taken for this one's. Inputs stay, and so do files that only have an output's name.
bool save_outputs(const char *folder, FolderKind kind, const Case *c, const Outcome *outcome,
                  Failure *failure);

bool save_first_output(const char *path, const Case *c, const Outcome *outcome, Failure *failure);

#endif
