#ifndef CASES_SAVE_H
#define CASES_SAVE_H

#include "cases/case.h"

// Writes FOLDER/NAME.json with no expectation, so that the host reference is its judge. A tensor
// that is large, or that JSON cannot hold exactly, goes beside it as a .npy file.
bool case_save(const Case *c, const char *folder, const char *note, Failure *failure);

#endif
