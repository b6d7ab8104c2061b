// Copies between the host and a buffer: directly if it is mapped, else through staging memory.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <string.h>

enum { MIN_STAGING_BYTES = 64 << 10, MAX_STAGING_BYTES = 16 << 20, MAX_STAGED_ROWS = 1 << 16 };

static tamis_status reserve_staging(VulkanQueue *queue, size_t bytes)
{
    size_t wanted =
        (size_t)clamp64(power_of_two_above((int64_t)bytes), MIN_STAGING_BYTES, MAX_STAGING_BYTES);
    if (queue->staging_bytes >= wanted)
        return TAMIS_OK;
    void *larger;
    TRY(tms_vk_buffer_create(queue->device, MEMORY_MAPPED, wanted, NULL, &larger));
    tms_vk_buffer_destroy(queue->device, queue->staging);
    queue->staging = larger;
    queue->staging_bytes = wanted;
    return TAMIS_OK;
}

// Copies rows that fit the staging memory together, where they lie with no gaps.
static tamis_status stage_rows(VulkanQueue *queue, VkBuffer buffer, Rows rows, char *data,
                               bool writes)
{
    VkBuffer staging = queue->staging->handle;
    char *packed = queue->staging->mapped;
    if (!writes)
        TRY(tms_vk_copy(queue, buffer, staging, (VkBufferCopy){rows.offset, 0, rows.row_bytes},
                        (VkBufferCopy){rows.pitch, rows.row_bytes}, rows.rows));
    for (size_t row = 0; row < rows.rows; row++, data += rows.host_pitch, packed += rows.row_bytes)
        memcpy(writes ? packed : data, writes ? data : packed, rows.row_bytes);
    if (writes)
        TRY(tms_vk_copy(queue, staging, buffer, (VkBufferCopy){0, rows.offset, rows.row_bytes},
                        (VkBufferCopy){rows.row_bytes, rows.pitch}, rows.rows));
    return TAMIS_OK;
}

static tamis_status copy_staged(VulkanQueue *queue, VkBuffer buffer, Rows all, char *data,
                                bool writes)
{
    TRY(reserve_staging(queue, all.rows * all.row_bytes));
    size_t width = (size_t)min64((int64_t)all.row_bytes, (int64_t)queue->staging_bytes);
    size_t height = (size_t)min64((int64_t)(queue->staging_bytes / width), MAX_STAGED_ROWS);
    for (size_t row = 0; row < all.rows; row += height) {
        for (size_t column = 0; column < all.row_bytes; column += width) {
            Rows part = all;
            part.offset += row * all.pitch + column;
            part.row_bytes = (size_t)min64((int64_t)width, (int64_t)(all.row_bytes - column));
            part.rows = (size_t)min64((int64_t)height, (int64_t)(all.rows - row));
            TRY(stage_rows(queue, buffer, part, data + row * all.host_pitch + column, writes));
        }
    }
    return TAMIS_OK;
}

tamis_status tms_vk_write(void *queue, void *buffer, Rows rows, const void *data)
{
    const VulkanBuffer *to = buffer;
    if (!to->mapped)
        return copy_staged(queue, to->handle, rows, (char *)data, true);
    write_mapped_rows(to->mapped, rows, data);
    return TAMIS_OK;
}

tamis_status tms_vk_read(void *queue, void *buffer, Rows rows, void *data)
{
    const VulkanBuffer *from = buffer;
    if (!from->reads_fast)
        return copy_staged(queue, from->handle, rows, data, false);
    read_mapped_rows(from->mapped, rows, data);
    return TAMIS_OK;
}

tamis_status tms_vk_map(void *queue, void *buffer, size_t bytes, void **data)
{
    (void)queue;
    (void)bytes;
    const VulkanBuffer *self = buffer;
    *data = self->mapped;
    return *data ? TAMIS_OK
                 : UNSUPPORTED("the buffer is %s, so it cannot be mapped",
                               self->is_borrowed ? "the application's"
                                                 : "in the device's own memory");
}
