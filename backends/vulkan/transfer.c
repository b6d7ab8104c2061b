// Copies between the host and a buffer: directly if it is mapped, else through staging memory. That
// has two halves, so that the host fills or empties one while the device copies the other.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <string.h>

enum { MIN_HALF_BYTES = 64 << 10, MAX_HALF_BYTES = 2 << 20, MAX_STAGED_ROWS = 1 << 16 };
enum { FEW_UNCACHED_BYTES = 4 << 10 }; // are read sooner than a copy would be submitted

// Rows that fit a half, where they lie with no gaps.
typedef struct {
    Rows rows;
    char *data; // NULL if the half is not in use
} Part;

typedef struct {
    VulkanQueue *queue;
    VkBuffer buffer;
    bool writes;
    Part parts[2];
} Transfer;

static tamis_status reserve_staging(VulkanQueue *queue, size_t bytes)
{
    size_t wanted =
        2 * (size_t)clamp64(power_of_two_above((int64_t)bytes), MIN_HALF_BYTES, MAX_HALF_BYTES);
    if (queue->staging_bytes >= wanted)
        return TAMIS_OK;
    void *larger;
    TRY(tms_vk_buffer_create(queue->device, MEMORY_MAPPED, wanted, NULL, &larger));
    tms_vk_buffer_destroy(queue->device, queue->staging);
    queue->staging = larger;
    queue->staging_bytes = wanted;
    return TAMIS_OK;
}

static Rows rows_in_half(const VulkanQueue *queue, int half, Rows rows)
{
    rows.offset = (size_t)half * (queue->staging_bytes / 2);
    rows.pitch = rows.row_bytes;
    return rows;
}

static tamis_status finish_half(Transfer *transfer, int half)
{
    const Part part = transfer->parts[half];
    transfer->parts[half].data = NULL;
    if (part.data && tms_vk_wait(transfer->queue, half, TAMIS_FOREVER) != TAMIS_OK)
        return TAMIS_DEVICE_LOST;
    if (part.data && !transfer->writes)
        read_mapped_rows(transfer->queue->staging->mapped,
                         rows_in_half(transfer->queue, half, part.rows), part.data);
    return TAMIS_OK;
}

static tamis_status start_half(Transfer *transfer, int half, Part part)
{
    TRY(finish_half(transfer, half));
    const VulkanBuffer *staging = transfer->queue->staging;
    const Rows staged = rows_in_half(transfer->queue, half, part.rows);
    const Rows from = transfer->writes ? staged : part.rows,
               to = transfer->writes ? part.rows : staged;
    if (transfer->writes)
        write_mapped_rows(staging->mapped, staged, part.data);
    const Copy copy = {transfer->writes ? staging->handle : transfer->buffer,
                       transfer->writes ? transfer->buffer : staging->handle,
                       {from.offset, to.offset, from.row_bytes},
                       {from.pitch, to.pitch},
                       from.rows};
    TRY(tms_vk_start_copy(transfer->queue, half, &copy));
    transfer->parts[half] = part;
    return TAMIS_OK;
}

static tamis_status start_all(Transfer *transfer, Part whole, int *half)
{
    const Rows all = whole.rows;
    int64_t room = (int64_t)transfer->queue->staging_bytes / 2;
    size_t width = (size_t)min64((int64_t)all.row_bytes, room);
    size_t height = (size_t)min64(room / (int64_t)width, MAX_STAGED_ROWS);
    for (size_t row = 0; row < all.rows; row += height) {
        for (size_t column = 0; column < all.row_bytes; column += width, *half = !*half) {
            Part part = {all, whole.data + row * all.host_pitch + column};
            part.rows.offset += row * all.pitch + column;
            part.rows.row_bytes = (size_t)min64((int64_t)width, (int64_t)(all.row_bytes - column));
            part.rows.rows = (size_t)min64((int64_t)height, (int64_t)(all.rows - row));
            TRY(start_half(transfer, *half, part));
        }
    }
    return TAMIS_OK;
}

static tamis_status copy_staged(VulkanQueue *queue, VkBuffer buffer, Part whole, bool writes)
{
    TRY(reserve_staging(queue, whole.rows.rows * whole.rows.row_bytes));
    Transfer transfer = {queue, buffer, writes};
    int older = 0;
    tamis_status status = start_all(&transfer, whole, &older);
    tamis_status first = finish_half(&transfer, older), second = finish_half(&transfer, !older);
    return first != TAMIS_OK ? first : second != TAMIS_OK ? second : status;
}

tamis_status tms_vk_write(void *queue, void *buffer, Rows rows, const void *data)
{
    const VulkanBuffer *to = buffer;
    if (!to->mapped)
        return copy_staged(queue, to->handle, (Part){rows, (char *)data}, true);
    write_mapped_rows(to->mapped, rows, data);
    return TAMIS_OK;
}

tamis_status tms_vk_read(void *queue, void *buffer, Rows rows, void *data)
{
    const VulkanBuffer *from = buffer;
    if (!from->reads_fast && !(from->mapped && rows.rows * rows.row_bytes <= FEW_UNCACHED_BYTES))
        return copy_staged(queue, from->handle, (Part){rows, data}, false);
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
