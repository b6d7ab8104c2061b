// The driver's errors as statuses.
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
