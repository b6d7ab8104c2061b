// NumPy's .npy files. Any version, byte order and axis order is read; bf16 is the two-byte void.
#ifndef CLI_CASES_NPY_H
#define CLI_CASES_NPY_H

#include "cli/cases/array.h"

bool npy_read(const char *path, tamis_array *array, Failure *failure);
bool npy_write(const char *path, const tamis_array *array, Failure *failure);

#endif
