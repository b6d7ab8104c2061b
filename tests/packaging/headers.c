// Compiled as C99, C++11 and C++20, with padding as an error. With AXIS as 0, it must not compile.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#pragma GCC diagnostic error "-Wpadded"
#include <tamis/opencl.h>
#include <tamis/vulkan.h>

// As a runtime's own header declares them, after ours.
typedef struct VkQueue_T *VkQueue;
typedef enum { VK_SUCCESS } VkResult;
VkQueue queue_of(const tamis_vulkan_device_desc *desc);
VkQueue queue_of(const tamis_vulkan_device_desc *desc)
{
    return desc->queue;
}

#ifndef AXIS
#define AXIS TAMIS_SET(0)
#endif

#if !defined(__cplusplus) || __cplusplus >= 202002L
tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(3, 3));
tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 5, .axis = AXIS);
#endif
tamis_layout image = TAMIS_LAYOUT(TAMIS_F32, 1, 3, 224, 224);
