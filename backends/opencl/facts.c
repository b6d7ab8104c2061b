// Asks a device what it is and what it can do. Every answer is checked: a workaround that hangs on
// a name, or a limit, must not be lost to a failed query.
#include "backends/opencl/opencl.h"

#include "api/base/numbers.h"

#include <stdio.h>
#include <string.h>

// A query fails if its text does not fit, so this is far longer than what is kept of one.
typedef char Text[2048];

#define ASK(what, value) TRY(CL_QUERY(cl, clGetDeviceInfo, what, value, device))

static tamis_status ask_fitness(const cl_icd_dispatch *cl, cl_device_id device, DeviceFacts *facts)
{
    Text language = "";
    cl_bool available = CL_FALSE, compiler = CL_FALSE, little_endian = CL_FALSE;
    ASK(CL_DEVICE_OPENCL_C_VERSION, language);
    ASK(CL_DEVICE_AVAILABLE, available);
    ASK(CL_DEVICE_COMPILER_AVAILABLE, compiler);
    ASK(CL_DEVICE_ENDIAN_LITTLE, little_endian);
    if (!available)
        facts->refusal = "its driver says that it is not available";
    else if (!compiler)
        facts->refusal = "it has no OpenCL C compiler";
    else if (!little_endian)
        facts->refusal = "it is big-endian";
    else if (strcmp(language, "OpenCL C 1.2") < 0) // the specification fixes the form, so it sorts
        facts->refusal = "its OpenCL C is older than 1.2";
    return TAMIS_OK;
}

static tamis_status ask_limits(const cl_icd_dispatch *cl, cl_device_id device, DeviceFacts *facts)
{
    cl_ulong buffer_bytes = 0, shared_bytes = 0, constant_bytes = 0;
    size_t group_size = 0, group_sides[16] = {0};
    ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, buffer_bytes);
    ASK(CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes);
    ASK(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_bytes);
    ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size);
    ASK(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_sides);
    facts->limits = (Limits){
        .buffer_bytes = min64((int64_t)buffer_bytes, PTRDIFF_MAX),
        .binding_bytes = (int64_t)buffer_bytes,
        .shared_bytes = (int64_t)shared_bytes,
        .group_size = min64((int64_t)group_size, (int64_t)group_sides[0]),
        // OpenCL states no limit; this keeps the work-items on an axis within 32 bits.
        .groups_per_axis = 1 << 20,
        .has_gemv = true,
    };
    facts->binding_alignment = MAX_ALIGNMENT;
    // The embedded profile promises constant buffers of only 1 KiB.
    facts->params_blocks =
        (uint32_t)clamp64((int64_t)(constant_bytes / PARAMS_BYTES), 1, MAX_PARAMS_BLOCKS);
    return TAMIS_OK;
}

static tamis_status ask_names(const cl_icd_dispatch *cl, cl_platform_id platform,
                              cl_device_id device, DeviceFacts *facts)
{
    Text text = "", version = "";
    ASK(CL_DEVICE_NAME, text);
    snprintf(facts->name, sizeof facts->name, "%.255s", text);
    ASK(CL_DEVICE_VENDOR, text);
    snprintf(facts->vendor, sizeof facts->vendor, "%.63s", text);
    TRY(CL_QUERY(cl, clGetPlatformInfo, CL_PLATFORM_NAME, text, platform));
    ASK(CL_DRIVER_VERSION, version);
    snprintf(facts->driver, sizeof facts->driver, "%.120s %.120s", text, version);
    return TAMIS_OK;
}

static tamis_status ask_kind(const cl_icd_dispatch *cl, cl_device_id device, DeviceFacts *facts)
{
    cl_device_type type = 0;
    cl_uint units = 0;
    cl_device_fp_config floats = 0;
    ASK(CL_DEVICE_TYPE, type);
    ASK(CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(CL_DEVICE_SINGLE_FP_CONFIG, floats);
    // OpenCL 2.0 deprecates this query, so a driver may not know it.
    cl_bool unified = CL_TRUE;
    tamis_status status =
        CL_QUERY(cl, clGetDeviceInfo, CL_DEVICE_HOST_UNIFIED_MEMORY, unified, device);
    if (is_out_of_memory(status))
        return status;
    // Some drivers with no f64 do not know this one.
    cl_device_fp_config doubles = 0;
    status = CL_QUERY(cl, clGetDeviceInfo, CL_DEVICE_DOUBLE_FP_CONFIG, doubles, device);
    if (is_out_of_memory(status))
        return status;
    facts->limits.has_f64 = (doubles & CL_FP_ROUND_TO_NEAREST) != 0;
    facts->type = type & CL_DEVICE_TYPE_CPU ? TAMIS_DEVICE_CPU : TAMIS_DEVICE_GPU;
    // Such as an FPGA emulator: it can be chosen by name, but `auto` passes it over.
    facts->emulated = !(type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU));
    facts->discrete = facts->type == TAMIS_DEVICE_GPU && !unified;
    facts->imports_memory = !facts->discrete;
    facts->limits.truncates = !(floats & CL_FP_ROUND_TO_NEAREST); // the embedded profile allows it
    // The cpu family compares floats as floats, which is exact only with all of IEEE's values.
    const cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN;
    if (facts->type == TAMIS_DEVICE_CPU && (floats & ieee) == ieee)
        facts->limits.family = TAMIS_FAMILY_CPU;
    facts->limits.threads = max64(units, 1);
    return TAMIS_OK;
}

tamis_status tms_cl_describe(const cl_icd_dispatch *cl, cl_platform_id platform,
                             cl_device_id device, DeviceFacts *facts)
{
    *facts = (DeviceFacts){0};
    TRY(ask_fitness(cl, device, facts));
    TRY(ask_limits(cl, device, facts));
    TRY(ask_names(cl, platform, device, facts));
    return ask_kind(cl, device, facts);
}
