// Opens the ICD loader and describes the devices behind it.
#include "backends/opencl/opencl.h"

#include "api/base/numbers.h"

#include <stdio.h>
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
    for (int i = 0; i < COUNT_OF(entry_points); i++) {
        AnyFunction function = tms_library_function(driver->library, entry_points[i].name);
        if (!function)
            return FAIL(TAMIS_NO_DEVICE, "the OpenCL loader lacks %s", entry_points[i].name);
        memcpy((char *)&driver->cl + entry_points[i].offset, &function, sizeof function);
    }
    return TAMIS_OK;
}

// A query that fails leaves its value zero, which makes the device unusable.
#define QUERY(what, value) cl->clGetDeviceInfo(device, what, sizeof(value), &(value), NULL)

static bool is_usable(const cl_icd_dispatch *cl, cl_device_id device)
{
    char language[256] = "";
    cl_bool available = CL_FALSE, compiler = CL_FALSE, little_endian = CL_FALSE;
    QUERY(CL_DEVICE_OPENCL_C_VERSION, language);
    QUERY(CL_DEVICE_AVAILABLE, available);
    QUERY(CL_DEVICE_COMPILER_AVAILABLE, compiler);
    QUERY(CL_DEVICE_ENDIAN_LITTLE, little_endian);
    // The specification fixes the form, "OpenCL C major.minor ...", so it sorts as text.
    return available && compiler && little_endian && strcmp(language, "OpenCL C 1.2") >= 0;
}

static Limits query_limits(const cl_icd_dispatch *cl, cl_device_id device)
{
    cl_ulong buffer_bytes = 0, shared_bytes = 0;
    size_t group_size = 0, group_sides[16] = {0};
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, buffer_bytes);
    QUERY(CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes);
    QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size);
    QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_sides);
    return (Limits){
        .buffer_bytes = min64((int64_t)buffer_bytes, PTRDIFF_MAX),
        .binding_bytes = (int64_t)buffer_bytes,
        .shared_bytes = (int64_t)shared_bytes,
        .group_size = min64((int64_t)group_size, (int64_t)group_sides[0]),
        // OpenCL states no limit; this keeps the work-items on an axis within 32 bits.
        .groups_per_axis = 1 << 20,
        .has_gemv = true,
    };
}

static void describe(const cl_icd_dispatch *cl, cl_platform_id platform, cl_device_id device,
                     DeviceFacts *facts)
{
    *facts = (DeviceFacts){.limits = query_limits(cl, device), .binding_alignment = MAX_ALIGNMENT};
    char platform_name[256] = "", version[256] = "";
    cl->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    QUERY(CL_DEVICE_NAME, facts->name);
    QUERY(CL_DEVICE_VENDOR, facts->vendor);
    QUERY(CL_DRIVER_VERSION, version);
    snprintf(facts->driver, sizeof facts->driver, "%.120s %.120s", platform_name, version);

    cl_device_type type = 0;
    cl_bool unified = CL_TRUE;
    cl_uint units = 0;
    cl_device_fp_config floats = 0;
    QUERY(CL_DEVICE_TYPE, type);
    QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(CL_DEVICE_SINGLE_FP_CONFIG, floats);
    facts->type = type & CL_DEVICE_TYPE_CPU ? TAMIS_DEVICE_CPU : TAMIS_DEVICE_GPU;
    // Such as an FPGA emulator: it can be chosen by name, but `auto` passes it over.
    facts->emulated = !(type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU));
    facts->discrete = facts->type == TAMIS_DEVICE_GPU && !unified;
    // The cpu family compares floats as floats, which is exact only with all of IEEE's values.
    const cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN;
    if (facts->type == TAMIS_DEVICE_CPU && (floats & ieee) == ieee)
        facts->limits.cpu_threads = units;
}

static int list_devices(ClDriver *driver, DeviceFacts facts[MAX_DRIVER_DEVICES])
{
    const cl_icd_dispatch *cl = &driver->cl;
    cl_platform_id platforms[MAX_DRIVER_DEVICES];
    cl_uint platform_count = 0;
    if (cl->clGetPlatformIDs(MAX_DRIVER_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    int count = 0;
    for (int p = 0; p < min64(platform_count, MAX_DRIVER_DEVICES); p++) {
        cl_device_id devices[MAX_DRIVER_DEVICES];
        cl_uint device_count = 0;
        // A platform with no device answers with an error.
        if (cl->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DRIVER_DEVICES, devices,
                               &device_count) != CL_SUCCESS)
            continue;
        for (int d = 0; d < min64(device_count, MAX_DRIVER_DEVICES); d++) {
            if (count == MAX_DRIVER_DEVICES || !is_usable(cl, devices[d]))
                continue;
            driver->platforms[count] = platforms[p];
            driver->devices[count] = devices[d];
            describe(cl, platforms[p], devices[d], &facts[count++]);
        }
    }
    return count;
}

tamis_status tms_cl_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    ClDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = load_entry_points(opened);
    if (status == TAMIS_OK) {
        *count = list_devices(opened, facts);
        if (*count == 0)
            status = FAIL(TAMIS_NO_DEVICE, "no driver offers an OpenCL 1.2 device");
    }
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
    if (!is_usable(cl, device))
        return UNSUPPORTED("the device is not a little-endian OpenCL 1.2 device with a compiler");
    driver->devices[0] = device;
    describe(cl, driver->platforms[0], device, facts);
    return TAMIS_OK;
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
