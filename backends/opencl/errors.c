// The driver's errors as statuses.
#include "backends/opencl/opencl.h"

tamis_status tms_cl_check(cl_int code, const char *call)
{
    switch (code) {
    case CL_SUCCESS:
        return TAMIS_OK;
    case CL_OUT_OF_HOST_MEMORY:
        return FAIL(TAMIS_OUT_OF_HOST_MEMORY, "%s ran out of host memory", call);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
        return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "%s ran out of device memory (OpenCL error %d)",
                    call, code);
    default:
        return FAIL(TAMIS_DRIVER_ERROR, "%s failed with OpenCL error %d", call, code);
    }
}
