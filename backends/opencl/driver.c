// Opens the ICD loader and lists the devices behind it.
#include "backends/opencl/opencl.h"

#include "api/base/numbers.h"

#include <stdlib.h>
#include <string.h>

#if defined(__ANDROID__) && defined(__LP64__)
#define VENDOR "/vendor/lib64/"
#else
#define VENDOR "/vendor/lib/"
#endif

static const char *const loader_names[] = {
#if defined(_WIN32)
    "OpenCL.dll",
#elif defined(__APPLE__)
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#elif defined(__ANDROID__)
    // There is no ICD loader: each vendor's own library has the entry points.
    "libOpenCL.so",
    "libGLES_mali.so",
    "libmali.so",
    "libOpenCL-pixel.so",
    "libPVROCL.so",
    VENDOR "libOpenCL.so",
    VENDOR "egl/libGLES_mali.so",
    VENDOR "libmali.so",
    VENDOR "libOpenCL-pixel.so",
    VENDOR "libPVROCL.so",
#else
    "libOpenCL.so.1",
    "libOpenCL.so",
#endif
    NULL,
};

// clang-format off
#define ENTRY(name) {#name, offsetof(cl_icd_dispatch, name)}
// clang-format on

static const struct {
    const char *name;
    size_t offset;
} entry_points[] = {
    ENTRY(clGetPlatformIDs),
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clReleaseContext),
    ENTRY(clCreateCommandQueue),
    ENTRY(clReleaseCommandQueue),
    ENTRY(clCreateBuffer),
    ENTRY(clReleaseMemObject),
    ENTRY(clSetMemObjectDestructorCallback),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueReadBufferRect),
    ENTRY(clEnqueueWriteBufferRect),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clBuildProgram),
    ENTRY(clGetProgramBuildInfo),
    ENTRY(clReleaseProgram),
    ENTRY(clCreateKernel),
    ENTRY(clReleaseKernel),
    ENTRY(clGetKernelInfo),
    ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clSetKernelArg),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clFlush),
    ENTRY(clFinish),
    ENTRY(clWaitForEvents),
    ENTRY(clGetEventInfo),
    ENTRY(clSetEventCallback),
    ENTRY(clReleaseEvent),
    ENTRY(clRetainContext),
    ENTRY(clRetainCommandQueue),
    ENTRY(clRetainMemObject),
    ENTRY(clGetCommandQueueInfo),
    ENTRY(clGetMemObjectInfo),
    ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueUnmapMemObject),
    ENTRY(clCreateProgramWithBinary),
    ENTRY(clGetProgramInfo),
    ENTRY(clGetEventProfilingInfo),
};

static tamis_status load_entry_points(ClDriver *driver)
{
    driver->library = tms_library_open(loader_names, entry_points[0].name);
    if (!driver->library)
        return FAIL(TAMIS_NO_DEVICE, "the OpenCL loader (%s) is not installed", loader_names[0]);
    // The library of older Pixel phones must be switched on, and then hands its functions out.
    AnyFunction enable = tms_library_function(driver->library, "enableOpenCL");
    AnyFunction (*hand_out)(const char *name) =
        (AnyFunction(*)(const char *))tms_library_function(driver->library, "loadOpenCLPointer");
    if (enable)
        enable();
    for (int i = 0; i < COUNT_OF(entry_points); i++) {
        const char *name = entry_points[i].name;
        AnyFunction function =
            hand_out ? hand_out(name) : tms_library_function(driver->library, name);
        if (!function)
            return FAIL(TAMIS_NO_DEVICE, "the OpenCL loader lacks %s", name);
        memcpy((char *)&driver->cl + entry_points[i].offset, &function, sizeof function);
    }
    return TAMIS_OK;
}

static tamis_status list_devices(void *opened, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    ClDriver *driver = opened;
    const cl_icd_dispatch *cl = &driver->cl;
    cl_platform_id platforms[MAX_DRIVER_DEVICES];
    cl_uint platform_count = 0;
    *count = 0;
    TRY(tms_cl_check(cl->clGetPlatformIDs(MAX_DRIVER_DEVICES, platforms, &platform_count),
                     "clGetPlatformIDs"));
    tamis_status shortage = TAMIS_OK;
    for (int p = 0; p < min64(platform_count, MAX_DRIVER_DEVICES); p++) {
        cl_device_id devices[MAX_DRIVER_DEVICES];
        cl_uint found = 0;
        // A platform with no device answers with an error.
        tamis_status status = tms_cl_check(cl->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL,
                                                              MAX_DRIVER_DEVICES, devices, &found),
                                           "clGetDeviceIDs");
        shortage = is_out_of_memory(status) ? status : shortage;
        found = status == TAMIS_OK ? found : 0;
        for (int d = 0; d < min64(found, MAX_DRIVER_DEVICES) && *count < MAX_DRIVER_DEVICES; d++) {
            status = tms_cl_describe(cl, platforms[p], devices[d], &facts[*count]);
            shortage = is_out_of_memory(status) ? status : shortage;
            driver->platforms[*count] = platforms[p];
            driver->devices[*count] = devices[d];
            *count += status == TAMIS_OK;
        }
    }
    return shortage;
}

tamis_status tms_cl_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    ClDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = load_entry_points(opened);
    if (status == TAMIS_OK)
        status = list_persistently(list_devices, "an OpenCL 1.2 device", opened, facts, count);
    if (status != TAMIS_OK) {
        tms_cl_driver_close(opened);
        return status;
    }
    *driver = opened;
    return TAMIS_OK;
}

static tamis_status describe_adopted(ClDriver *driver, cl_device_id device, DeviceFacts *facts)
{
    const cl_icd_dispatch *cl = &driver->cl;
    TRY(load_entry_points(driver));
    TRY(tms_cl_check(cl->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                                         driver->platforms, NULL),
                     "clGetDeviceInfo"));
    driver->devices[0] = device;
    return tms_cl_describe(cl, driver->platforms[0], device, facts);
}

tamis_status tms_cl_driver_adopt(cl_context context, cl_device_id device, void **driver,
                                 DeviceFacts *facts)
{
    ClDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    opened->adopted = context;
    tamis_status status = describe_adopted(opened, device, facts);
    if (status == TAMIS_OK)
        *driver = opened;
    else
        tms_cl_driver_close(opened);
    return status;
}

void tms_cl_driver_close(void *driver)
{
    ClDriver *self = driver;
    tms_library_close(self->library);
    free(self);
}
