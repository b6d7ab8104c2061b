// What this processor is, and which builds of the kernels it can run.
#ifndef TMS_BACKENDS_CPU_PROCESSOR_H
#define TMS_BACKENDS_CPU_PROCESSOR_H

typedef struct {
    char name[64];
    int sets;                     // it runs the first so many
    const char *const *set_names; // in the order of NativeForm.entries
} Processor;

Processor tms_find_processor(void);

#endif
