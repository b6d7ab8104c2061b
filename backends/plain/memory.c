#include "backends/plain/memory.h"

#include <stdlib.h>

enum { LINE_BYTES = 64 };

// It starts on a cache line, and the byte before it says how far that is into the allocation.
tamis_status tms_plain_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                              void **buffer)
{
    (void)device;
    (void)use;
    unsigned char *memory = tms_allocate_huge_pages(bytes + LINE_BYTES);
    memory = memory ? memory : malloc((size_t)bytes + LINE_BYTES);
    if (!memory)
        return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "no memory for a buffer of %" PRIu64 " bytes",
                    bytes);
    size_t skipped = LINE_BYTES - (uintptr_t)memory % LINE_BYTES;
    memory[skipped - 1] = (unsigned char)skipped;
    *buffer = memory + skipped;
    if (contents)
        memcpy(*buffer, contents, (size_t)bytes);
    return TAMIS_OK;
}

void tms_plain_destroy(void *device, void *buffer)
{
    (void)device;
    unsigned char *bytes = buffer;
    free(bytes - bytes[-1]);
}

tamis_status tms_plain_write(void *queue, void *buffer, Rows rows, const void *data)
{
    (void)queue;
    write_mapped_rows(buffer, rows, data);
    return TAMIS_OK;
}

tamis_status tms_plain_read(void *queue, void *buffer, Rows rows, void *data)
{
    (void)queue;
    read_mapped_rows(buffer, rows, data);
    return TAMIS_OK;
}

tamis_status tms_plain_map(void *queue, void *buffer, size_t bytes, void **data)
{
    (void)queue;
    (void)bytes;
    *data = buffer;
    return TAMIS_OK;
}

tamis_status tms_plain_queue_create(void *device, void **queue)
{
    *queue = device;
    return TAMIS_OK;
}

void tms_plain_close(void *object)
{
    (void)object;
}
