// Builds a kernel from its embedded source, with the constants as macros.
#include "backends/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>

static tamis_status report_build_log(const ClDevice *device, cl_program program, const char *name)
{
    size_t size = 0;
    device->cl->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return OUT_OF_MEMORY();
    device->cl->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    tms_set_error("the driver could not build kernel %s: %s", name, log);
    free(log);
    return TAMIS_DRIVER_ERROR;
}

static tamis_status build(const ClDevice *device, cl_program program, const KernelKey *key,
                          cl_kernel *kernel)
{
    // -w, because some drivers print warnings on the application's standard error.
    char options[256];
    int used = snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DGROUP_SIZE=%" PRIu32 "u%s",
                        key->group_size, device->reloads_params ? " -DRELOAD_PARAMS" : "");
    for (int i = 0; i < MAX_CONSTANTS; i++)
        used += snprintf(options + used, sizeof options - (size_t)used, " -DCONSTANT_%d=%" PRIu32,
                         i, key->constants[i]);
    cl_int code = device->cl->clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_build_log(device, program, key->code->name);
    TRY(tms_cl_check(code, "clBuildProgram"));
    *kernel = device->cl->clCreateKernel(program, key->code->name, &code);
    return tms_cl_check(code, "clCreateKernel");
}

static tamis_status create_handle(const ClDevice *device, const KernelKey *key, cl_kernel *kernel)
{
    const char *source = key->code->opencl_source;
    cl_int code;
    cl_program program =
        device->cl->clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    TRY(tms_cl_check(code, "clCreateProgramWithSource"));
    tamis_status status = build(device, program, key, kernel);
    device->cl->clReleaseProgram(program); // the kernel holds it
    return status;
}

tamis_status tms_cl_kernel_create(void *device, const KernelKey *key, void **kernel,
                                  uint32_t *max_group_size)
{
    const ClDevice *owner = device;
    ClKernel *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    tms_mutex_init(&created->arguments_lock);
    created->group_size = key->group_size;
    size_t allowed = 0;
    tamis_status status = create_handle(owner, key, &created->handle);
    if (status == TAMIS_OK)
        status = tms_cl_check(owner->cl->clGetKernelWorkGroupInfo(created->handle, owner->id,
                                                                  CL_KERNEL_WORK_GROUP_SIZE,
                                                                  sizeof allowed, &allowed, NULL),
                              "clGetKernelWorkGroupInfo");
    if (status != TAMIS_OK) {
        tms_cl_kernel_destroy(device, created);
        return status;
    }
    *kernel = created;
    *max_group_size = (uint32_t)allowed;
    return TAMIS_OK;
}

void tms_cl_kernel_destroy(void *device, void *kernel)
{
    const ClDevice *owner = device;
    ClKernel *self = kernel;
    if (self->handle)
        owner->cl->clReleaseKernel(self->handle);
    tms_mutex_destroy(&self->arguments_lock);
    free(self);
}
