// A buffer is its cl_mem.
#include "backends/opencl/opencl.h"

tamis_status tms_cl_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer)
{
    const ClDevice *owner = device;
    cl_mem_flags flags = use == MEMORY_PARAMS ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    if (contents)
        flags |= CL_MEM_COPY_HOST_PTR;
    cl_int code;
    *buffer =
        owner->cl->clCreateBuffer(owner->context, flags, (size_t)bytes, (void *)contents, &code);
    return tms_cl_check(code, "clCreateBuffer");
}

void tms_cl_buffer_destroy(void *device, void *buffer)
{
    const ClDevice *owner = device;
    owner->cl->clReleaseMemObject(buffer);
}

tamis_status tms_cl_write(void *queue, void *buffer, uint64_t offset, const void *data,
                          size_t bytes)
{
    const ClQueue *on = queue;
    TRY(tms_cl_check(on->cl->clEnqueueWriteBuffer(on->handle, buffer, CL_TRUE, (size_t)offset,
                                                  bytes, data, 0, NULL, NULL),
                     "clEnqueueWriteBuffer"));
    // A blocking write promises only that `data` is free again, and another queue may read next.
    return tms_cl_check(on->cl->clFinish(on->handle), "clFinish");
}

tamis_status tms_cl_read(void *queue, void *buffer, uint64_t offset, void *data, size_t bytes)
{
    const ClQueue *on = queue;
    return tms_cl_check(on->cl->clEnqueueReadBuffer(on->handle, buffer, CL_TRUE, (size_t)offset,
                                                    bytes, data, 0, NULL, NULL),
                        "clEnqueueReadBuffer");
}
