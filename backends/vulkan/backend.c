#include "backends/vulkan/vulkan.h"

tamis_status tms_vk_check(VkResult result, const char *call)
{
    switch (result) {
    case VK_SUCCESS:
        return TAMIS_OK;
    case VK_TIMEOUT:
        return FAIL(TAMIS_TIMEOUT, "%s timed out", call);
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
        return FAIL(TAMIS_OUT_OF_HOST_MEMORY, "%s ran out of host memory", call);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "%s ran out of device memory", call);
    case VK_ERROR_DEVICE_LOST:
        return FAIL(TAMIS_DEVICE_LOST, "%s found the device lost", call);
    default:
        return FAIL(TAMIS_DRIVER_ERROR, "%s failed with VkResult %d", call, (int)result);
    }
}

const Backend tms_vulkan_backend = {
    .name = "vulkan",
    .has_one_queue = true,
    .driver_open = tms_vk_driver_open,
    .driver_close = tms_vk_driver_close,
    .device_open = tms_vk_device_open,
    .device_close = tms_vk_device_close,
    .buffer_create = tms_vk_buffer_create,
    .buffer_destroy = tms_vk_buffer_destroy,
    .kernel_create = tms_vk_kernel_create,
    .kernel_destroy = tms_vk_kernel_destroy,
    .queue_create = tms_vk_queue_create,
    .queue_destroy = tms_vk_queue_destroy,
    .write = tms_vk_write,
    .read = tms_vk_read,
    .map = tms_vk_map,
    .submit = tms_vk_submit,
    .wait = tms_vk_wait,
    .has_fault = tms_vk_has_fault,
    .elapsed = tms_vk_elapsed,
};
