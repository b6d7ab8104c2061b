// An application that lends its queue only for a moment, as ncnn does.
#include "tests/support/faults.h"
#include "tests/support/support.h"

#include "api/core/objects.h"
#include "backends/vulkan/vulkan.h"
#include "tests/support/lending.h"

typedef struct {
    VkQueue free;
    int loans;
} Pool;

static VkQueue acquire(void *user)
{
    Pool *pool = user;
    VkQueue queue = pool->free;
    pool->free = NULL;
    pool->loans++;
    return queue;
}

static void release(void *user, VkQueue queue)
{
    ((Pool *)user)->free = queue;
}

Test(vulkan_pool, a_queue_is_borrowed_only_for_each_submit_on_vulkan)
{
    Target application = open_plain(ON_VULKAN), guest = {0};
    tamis_vulkan_device_desc lent = describe_as_lent(application.device);
    Pool pool = {lent.queue};
    lent.acquire_queue = acquire;
    lent.queue_user = &pool;
    EXPECT_INVALID(tamis_vulkan_device_adopt(&lent, NULL, &guest.device), "both be set");
    lent.release_queue = release;
    EXPECT_INVALID(tamis_vulkan_device_adopt(&lent, NULL, &guest.device), "excludes queue");
    lent.queue = NULL;
    const tamis_device_desc staged = TAMIS_DESC(tamis_device_desc, .flags = TAMIS_DEVICE_STAGING);
    ASSERT_OK(tamis_vulkan_device_adopt(&lent, &staged, &guest.device));
    ASSERT_OK(tamis_stream_create(guest.device, &guest.stream));
    for (int number = 0; number < 3; number++) {
        Case c;
        suite_case(TAMIS_OP_GATHER, number, 0, &c);
        expect_case_passes(&guest, &c);
    }
    cr_expect_geq(pool.loans, 3);

    // The application's own semaphores go beside ours.
    const VulkanDevice *lender = application.device->handle;
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore own;
    ASSERT_OK(VK_CALL(lender, vkCreateSemaphore, lent.device, &info, NULL, &own));
    ASSERT_OK(tamis_vulkan_stream_signal(guest.stream, own, 0));
    ASSERT_OK(tamis_vulkan_stream_wait_for(guest.stream, own, 0));
    cr_expect_not_null(pool.free, "work in flight holds the queue");

    VkQueue taken = acquire(&pool);
    EXPECT_ERROR(tamis_vulkan_stream_signal(guest.stream, own, 0), TAMIS_DRIVER_ERROR, "no queue");
    release(&pool, taken);
    ASSERT_OK(tamis_vulkan_stream_signal(guest.stream, own, 0));
    ASSERT_OK(tamis_stream_wait(guest.stream, TAMIS_FOREVER));
    target_close(&guest);
    lender->vk.vkDestroySemaphore(lent.device, own, NULL);
    target_close(&application);
    cr_expect_eq(faults.objects_held, 0);
}
