// NumPy's .npy files. Any version, byte order and axis order is read; bf16 is the two-byte void.
#ifndef CASES_NPY_H
#define CASES_NPY_H

#include "cases/array.h"
#include "cases/io/files.h"

bool npy_read(const char *path, tamis_array *array, Failure *failure);
bool npy_write(const char *path, const tamis_array *array, Failure *failure);

// What tamis notes about a file that it saves. The format has no place for notes, so they are
// extra spaces before the brace that ends the header, where any reader skips them.
typedef struct {
    bool is_padded; // -1 stands for no index
    bool is_output; // it was saved in a folder of outputs, under the name that it still has
} NpyMarks;

bool npy_read_marked(const char *path, tamis_array *array, NpyMarks *marks, Failure *failure);
bool npy_add(FileSet *files, const char *path, const tamis_array *array, NpyMarks marks,
             Failure *failure);
// Reads only the header. False for a link, and for anything but a marked file.
bool npy_is_output(const char *path);

#endif
