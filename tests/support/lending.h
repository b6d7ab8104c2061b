// Lets a Vulkan device that tamis opened stand in for an application's own.
#ifndef TESTS_SUPPORT_LENDING_H
#define TESTS_SUPPORT_LENDING_H

#include "api/core/objects.h"
#include "backends/vulkan/vulkan.h"

static inline tamis_vulkan_device_desc describe_as_lent(const tamis_device *device)
{
    const VulkanDriver *driver = device->driver.handle;
    const VulkanDevice *lender = device->handle;
    tamis_vulkan_device_desc lent = driver->application;
    lent.struct_size = sizeof lent;
    lent.physical_device = driver->devices[device->described.facts.place];
    lent.device = lender->handle;
    lent.queue = lender->queue;
    lent.queue_family_index = lender->queue_family;
    return lent;
}

#endif
