// A device's kernels, each built on first use and kept until the device goes.
#include "api/core/objects.h"

#include <stdlib.h>
#include <string.h>

static bool same_key(const KernelKey *a, const KernelKey *b)
{
    return a->code == b->code && a->group_size == b->group_size &&
           memcmp(a->constants, b->constants, sizeof a->constants) == 0;
}

static tamis_status find_or_build(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    for (int i = 0; i < device->kernel_count; i++) {
        if (same_key(&device->kernels[i].key, key)) {
            *kernel = device->kernels[i];
            return TAMIS_OK;
        }
    }
    BuiltKernel *longer =
        realloc(device->kernels, ((size_t)device->kernel_count + 1) * sizeof *longer);
    if (!longer)
        return OUT_OF_MEMORY();
    device->kernels = longer;
    kernel->key = *key;
    TRY(backend_of(device)->kernel_create(device->handle, key, &kernel->handle,
                                          &kernel->max_group_size));
    device->kernels[device->kernel_count++] = *kernel;
    return TAMIS_OK;
}

tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    tms_mutex_lock(&device->kernels_lock);
    tamis_status status = find_or_build(device, key, kernel);
    tms_mutex_unlock(&device->kernels_lock);
    return tms_device_note(device, status);
}

void tms_device_drop_kernels(tamis_device *device)
{
    for (int i = 0; i < device->kernel_count; i++)
        backend_of(device)->kernel_destroy(device->handle, device->kernels[i].handle);
    free(device->kernels);
}
