// The kernels as they were compiled ahead of time. cmake/NativeForms.cmake writes the table.
#ifndef TMS_BACKENDS_CPU_FORMS_H
#define TMS_BACKENDS_CPU_FORMS_H

#include "api/base/launch.h"

enum { MAX_INSTRUCTION_SETS = 3 };

// Runs some groups of a launch: see shaders/dialect/native/main.h.
typedef void NativeEntry(void *buffer0, void *buffer1, void *buffer2, void *buffer3,
                         const uint32_t *starts, const void *params, uint32_t first_group,
                         uint32_t end_group);

typedef struct {
    KernelKey key;
    NativeEntry
        *entries[MAX_INSTRUCTION_SETS]; // by instruction set; for a NULL, the one before serves
} NativeForm;

// For a kernel with a loop that may be very long. Its results are dropped once this is not 0.
int tms_cpu_is_interrupted(void);

// It ends with a row of zeros.
extern const NativeForm tms_native_forms[];

#endif
