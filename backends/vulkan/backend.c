#include "backends/vulkan/vulkan.h"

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
