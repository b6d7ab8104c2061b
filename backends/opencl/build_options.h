// The options that a kernel is built with. Exported reproducers use them too.
#ifndef TMS_BACKENDS_OPENCL_BUILD_OPTIONS_H
#define TMS_BACKENDS_OPENCL_BUILD_OPTIONS_H

#include "backends/backend.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char text[256];
} BuildOptions;

static inline BuildOptions cl_build_options(const DeviceFacts *facts, const KernelKey *key)
{
    // -w, because some drivers print warnings on the application's standard error.
    BuildOptions options;
    int used = snprintf(options.text, sizeof options.text,
                        "-cl-std=CL1.2 -w -DGROUP_SIZE=%" PRIu32 "u%s%s%s%s%s", key->group_size,
                        facts->reloads_params ? " -DRELOAD_PARAMS" : "",
                        facts->stores_by_call ? " -DSTORE_BY_CALL" : "",
                        facts->compiles_at_launch ? " -DMAY_IDLE" : "",
                        facts->mistakes_grids ? " -DGROUPS_ON_Z" : "",
                        facts->mistakes_lone_lanes ? " -DSPARE_LANE" : "");
    for (int i = 0; i < MAX_CONSTANTS; i++)
        used += snprintf(options.text + used, sizeof options.text - (size_t)used,
                         " -DCONSTANT_%d=%" PRIu32, i, key->constants[i]);
    return options;
}

#endif
