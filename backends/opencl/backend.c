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

const Backend tms_opencl_backend = {
    .name = "opencl",
    .driver_open = tms_cl_driver_open,
    .driver_close = tms_cl_driver_close,
    .device_open = tms_cl_device_open,
    .device_close = tms_cl_device_close,
    .buffer_create = tms_cl_buffer_create,
    .buffer_destroy = tms_cl_buffer_destroy,
    .kernel_create = tms_cl_kernel_create,
    .kernel_export = tms_cl_kernel_export,
    .kernel_destroy = tms_cl_kernel_destroy,
    .queue_create = tms_cl_queue_create,
    .queue_destroy = tms_cl_queue_destroy,
    .write = tms_cl_write,
    .read = tms_cl_read,
    .map = tms_cl_map,
    .unmap = tms_cl_unmap,
    .submit = tms_cl_submit,
    .wait = tms_cl_wait,
    .has_fault = tms_cl_has_fault,
    .elapsed = tms_cl_elapsed,
};
