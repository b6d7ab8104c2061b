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
    return tms_cl_check(code, "creating a buffer on host memory");
}

tamis_status tms_cl_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer)
{
    const ClDevice *owner = device;
    bool is_cpu = owner->facts->limits.family == TAMIS_FAMILY_CPU;
    void *pages = is_cpu && !contents ? tms_allocate_huge_pages(bytes) : NULL;
    if (pages)
        return create_on_pages(owner, pages, bytes, buffer);
    cl_mem_flags flags = use == MEMORY_PARAMS ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    if (contents)
        flags |= CL_MEM_COPY_HOST_PTR;
    // Integrated GPUs map only such memory without a copy, and a lazy driver allocates it at once.
    else if ((owner->facts->type == TAMIS_DEVICE_GPU && !owner->facts->discrete) ||
             owner->facts->allocates_lazily)
        flags |= CL_MEM_ALLOC_HOST_PTR;
    cl_int code;
    *buffer =
        owner->cl->clCreateBuffer(owner->context, flags, (size_t)bytes, (void *)contents, &code);
    return tms_cl_check(code, "clCreateBuffer");
}

tamis_status tms_cl_buffer_import(void *device, void *memory, size_t bytes, bool is_written,
                                  void **buffer)
{
    const ClDevice *owner = device;
    cl_int code;
    *buffer = owner->cl->clCreateBuffer(
        owner->context, CL_MEM_USE_HOST_PTR | (is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
        bytes, memory, &code);
    return tms_cl_check(code, "creating a buffer on the caller's memory");
}

void tms_cl_buffer_destroy(void *device, void *buffer)
{
    const ClDevice *owner = device;
    if (!owner->facts->keeps_buffers)
        owner->cl->clReleaseMemObject(buffer);
}

// On the application's queue, its own commands may still be running.
static tamis_status follow_application(const ClQueue *queue)
{
    return queue->out_of_order ? tms_cl_barrier(queue, 0, NULL, NULL) : TAMIS_OK;
}

typedef struct {
    size_t origin[3], region[3];
} RectCopy;

static const size_t no_offset[3] = {0};

// Some drivers want each row to lie within one pitch, so the origin counts whole rows.
static RectCopy rect_copy_of(Rows rows)
{
    return (RectCopy){{(size_t)(rows.offset % rows.pitch), (size_t)(rows.offset / rows.pitch), 0},
                      {rows.row_bytes, rows.rows, 1}};
}

tamis_status tms_cl_write(void *queue, void *buffer, Rows rows, const void *data)
{
    const ClQueue *on = queue;
    TRY(follow_application(on));
    const RectCopy part = rect_copy_of(rows);
    TRY(tms_cl_check(
        rows.rows == 1
            ? on->cl->clEnqueueWriteBuffer(on->handle, buffer, CL_TRUE, (size_t)rows.offset,
                                           rows.row_bytes, data, 0, NULL, NULL)
            : on->cl->clEnqueueWriteBufferRect(on->handle, buffer, CL_TRUE, part.origin, no_offset,
                                               part.region, rows.pitch, 0, rows.host_pitch, 0, data,
                                               0, NULL, NULL),
        "writing a buffer"));
    // A blocking write promises only that `data` is free again, and another queue may read next.
    return tms_cl_check(on->cl->clFinish(on->handle), "clFinish");
}

tamis_status tms_cl_read(void *queue, void *buffer, Rows rows, void *data)
{
    const ClQueue *on = queue;
    TRY(follow_application(on));
    const RectCopy part = rect_copy_of(rows);
    return tms_cl_check(
        rows.rows == 1
            ? on->cl->clEnqueueReadBuffer(on->handle, buffer, CL_TRUE, (size_t)rows.offset,
                                          rows.row_bytes, data, 0, NULL, NULL)
            : on->cl->clEnqueueReadBufferRect(on->handle, buffer, CL_TRUE, part.origin, no_offset,
                                              part.region, rows.pitch, 0, rows.host_pitch, 0, data,
                                              0, NULL, NULL),
        "reading a buffer");
}

tamis_status tms_cl_map(void *queue, void *buffer, size_t bytes, void **data)
{
    const ClQueue *on = queue;
    if (on->device->facts->discrete || on->device->facts->forces_staging)
        return UNSUPPORTED("the device has memory of its own, so the buffer cannot be mapped");
    TRY(follow_application(on));
    cl_int code;
    *data = on->cl->clEnqueueMapBuffer(on->handle, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       bytes, 0, NULL, NULL, &code);
    return tms_cl_check(code, "clEnqueueMapBuffer");
}

tamis_status tms_cl_unmap(void *queue, void *buffer, void **data)
{
    const ClQueue *on = queue;
    TRY(tms_cl_check(on->cl->clEnqueueUnmapMemObject(on->handle, buffer, *data, 0, NULL, NULL),
                     "clEnqueueUnmapMemObject"));
    *data = NULL;
    return tms_cl_check(on->cl->clFinish(on->handle), "clFinish");
}
