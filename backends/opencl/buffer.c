// A buffer is its cl_mem.
#include "backends/opencl/opencl.h"

#include <stdlib.h>

static void CL_CALLBACK free_pages(cl_mem buffer, void *pages)
{
    (void)buffer;
    free(pages);
}

// A CPU driver's own memory has small pages, where a scattered gather spends its time on TLB
// misses.
static tamis_status create_on_pages(const ClDevice *device, void *pages, uint64_t bytes,
                                    void **buffer)
{
    cl_int code;
    cl_mem created = device->cl->clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, (size_t)bytes,
                                                pages, &code);
    if (code == CL_SUCCESS) {
        code = device->cl->clSetMemObjectDestructorCallback(created, free_pages, pages);
        if (code != CL_SUCCESS)
            device->cl->clReleaseMemObject(created);
    }
    if (code != CL_SUCCESS)
        free(pages);
    *buffer = created;
    return tms_cl_check(code, "clCreateBuffer");
}

tamis_status tms_cl_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer)
{
    const ClDevice *owner = device;
    void *pages = owner->runs_on_host_memory && !contents ? tms_allocate_huge_pages(bytes) : NULL;
    if (pages)
        return create_on_pages(owner, pages, bytes, buffer);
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
