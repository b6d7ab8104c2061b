#include "backends/opencl/opencl.h"

#include <stdlib.h>

tamis_status tms_cl_device_open(void *driver, const DeviceFacts *facts, void **device)
{
    const ClDriver *from = driver;
    ClDevice *opened = malloc(sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    *opened = (ClDevice){&from->cl, from->devices[facts->place], from->adopted, facts};
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)from->platforms[facts->place], 0};
    cl_int code;
    if (from->adopted)
        code = from->cl.clRetainContext(from->adopted);
    else
        opened->context = from->cl.clCreateContext(properties, 1, &opened->id, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        free(opened);
        return tms_cl_check(code, from->adopted ? "clRetainContext" : "clCreateContext");
    }
    *device = opened;
    return TAMIS_OK;
}

void tms_cl_device_close(void *device)
{
    ClDevice *self = device;
    self->cl->clReleaseContext(self->context);
    free(self);
}
