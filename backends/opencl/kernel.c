// Builds a kernel from a cached binary, or from its embedded source with the constants as macros.
#include "backends/opencl/opencl.h"

#include "backends/opencl/build_options.h"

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
    const BuildOptions options = cl_build_options(device->facts, key);
    cl_int code = device->cl->clBuildProgram(program, 1, &device->id, options.text, NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_build_log(device, program, key->code->name);
    TRY(tms_cl_check(code, "clBuildProgram"));
    *kernel = device->cl->clCreateKernel(program, key->code->name, &code);
    return tms_cl_check(code, "clCreateKernel");
}

// A program in the application's context may have a binary for each of its devices, of which only
// ours has been built.
static Blob export_binary(const ClDevice *device, cl_program program)
{
    cl_device_id devices[MAX_DRIVER_DEVICES] = {0};
    size_t sizes[MAX_DRIVER_DEVICES] = {0};
    unsigned char *binaries[MAX_DRIVER_DEVICES] = {0};
    device->cl->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    device->cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    for (int i = 0; i < MAX_DRIVER_DEVICES; i++) {
        if (devices[i] != device->id || sizes[i] == 0)
            continue;
        binaries[i] = malloc(sizes[i]);
        if (binaries[i] &&
            device->cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries,
                                         NULL) == CL_SUCCESS)
            return (Blob){binaries[i], sizes[i]};
        free(binaries[i]);
        break;
    }
    return (Blob){0};
}

static tamis_status ask_limits(const ClDevice *device, cl_kernel kernel, KernelBuild *job)
{
    size_t allowed = 0;
    cl_ulong shared_bytes = 0;
    TRY(CL_QUERY(device->cl, clGetKernelWorkGroupInfo, CL_KERNEL_WORK_GROUP_SIZE, allowed, kernel,
                 device->id));
    TRY(CL_QUERY(device->cl, clGetKernelWorkGroupInfo, CL_KERNEL_LOCAL_MEM_SIZE, shared_bytes,
                 kernel, device->id));
    // The embedded profile promises less than the kernels' 16 KiB. Smaller groups need less.
    if (shared_bytes > (cl_ulong)device->facts->limits.shared_bytes)
        allowed = job->key->group_size / 2;
    job->max_group_size = (uint32_t)allowed;
    return TAMIS_OK;
}

static tamis_status create_handle(const ClDevice *device, KernelBuild *job, ClKernel *kernel)
{
    const cl_icd_dispatch *cl = device->cl;
    const char **pieces = (const char **)job->key->code->text->pieces;
    cl_uint count = 0;
    while (pieces[count])
        count++;
    const unsigned char *binary = job->cached.data;
    cl_int code;
    cl_program program =
        binary ? cl->clCreateProgramWithBinary(device->context, 1, &device->id, &job->cached.size,
                                               &binary, NULL, &code)
               : cl->clCreateProgramWithSource(device->context, count, pieces, NULL, &code);
    TRY(tms_cl_check(code, "creating a program"));
    tamis_status status = build(device, program, job->key, &kernel->handle);
    if (status == TAMIS_OK)
        status = ask_limits(device, kernel->handle, job);
    // A kernel with barriers has no way out: see shaders/dialect/opencl/main.h.
    job->is_cold = job->warms_up &&
                   (job->key->code->text->has_barriers || job->max_group_size < kernel->group_size);
    if (status == TAMIS_OK && job->warms_up && !job->is_cold)
        status = tms_cl_launch_idle(device, kernel);
    if (status == TAMIS_OK && job->wants_binary && !job->is_cold)
        job->binary = export_binary(device, program);
    cl->clReleaseProgram(program); // the kernel holds it
    return status;
}

tamis_status tms_cl_kernel_create(void *device, KernelBuild *job)
{
    ClKernel *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    tms_mutex_init(&created->arguments_lock);
    created->group_size = job->max_group_size = job->key->group_size;
    const ClDevice *owner = device;
    bool is_lone = job->key->group_size == 1 && !job->key->code->text->has_barriers;
    created->group_size += is_lone && owner->facts->mistakes_lone_lanes;
    tamis_status status = create_handle(device, job, created);
    if (status == TAMIS_OK)
        job->kernel = created;
    else
        tms_cl_kernel_destroy(device, created);
    return status;
}

Blob tms_cl_kernel_export(void *device, void *kernel)
{
    const ClDevice *owner = device;
    const ClKernel *self = kernel;
    cl_program program = NULL;
    owner->cl->clGetKernelInfo(self->handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    return program ? export_binary(owner, program) : (Blob){0};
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
