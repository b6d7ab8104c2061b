#include "tests/support/support.h"

#include <stdlib.h>

static tamis_status open_by(const char *selector, char id[32])
{
    const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = selector);
    tamis_device *device;
    tamis_status status = tamis_device_open(&desc, &device);
    if (status == TAMIS_OK)
        snprintf(id, 32, "%s", tamis_device_get_info(device)->id);
    else
        cr_expect_null(device);
    tamis_device_close(device);
    return status;
}

Test(devices, each_listed_device_opens_by_id_and_by_name)
{
    tamis_device_list *list;
    ASSERT_OK(tamis_device_list_create(&list));
    size_t count = 0;
    for (const tamis_device_info *info; (info = tamis_device_list_get(list, count)); count++) {
        char id[32], *by_name = format_text("%s:%s", info->backend, info->name);
        ASSERT_OK(open_by(info->id, id));
        cr_expect_str_eq(id, info->id);
        ASSERT_OK(open_by(by_name, id));
        cr_expect_eq(strncmp(id, info->backend, strlen(info->backend)), 0);
        free(by_name);
    }
    cr_expect_geq(count, 3, "the tests need the host, an OpenCL device and a Vulkan device");
    tamis_device_list_destroy(list);
}

Test(devices, a_driver_is_found_by_its_everyday_name)
{
    static const char *const names[][2] = {{"opencl:pocl", "opencl:portable"},
                                           {"OpenCL:PoCL", "opencl:portable"},
                                           {"vulkan:lavapipe", "vulkan:llvmpipe"}};
    for (int i = 0; i < COUNT_OF(names); i++) {
        char ids[2][32];
        ASSERT_OK(open_by(names[i][0], ids[0]));
        ASSERT_OK(open_by(names[i][1], ids[1]));
        cr_expect_str_eq(ids[0], ids[1]);
    }
}

Test(devices, a_wrong_selector_says_what_there_is)
{
    char id[32];
    EXPECT_INVALID(open_by("cuda", id),
                   "unknown device \"cuda\": use auto, cpu, host, opencl, vulkan");
    EXPECT_INVALID(open_by("vulkan:", id), "unknown device");
    EXPECT_ERROR(open_by("vulkan:31", id), TAMIS_NO_DEVICE, "there is vulkan:0");
    EXPECT_ERROR(open_by("opencl:no such name", id), TAMIS_NO_DEVICE, "there is opencl:0");
}

Test(devices, wrong_settings_are_invalid)
{
    tamis_device *device;
    EXPECT_INVALID(
        tamis_device_open(&(tamis_device_desc)TAMIS_DESC(tamis_device_desc, .flags = 1u << 31),
                          &device),
        "unknown");
    EXPECT_INVALID(
        tamis_device_open(&(tamis_device_desc)TAMIS_DESC(tamis_device_desc, .max_binding_bytes = 8),
                          &device),
        "at least 4096");
}

Test(devices, without_drivers_the_cpu_serves_and_the_list_says_why)
{
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    setenv("VK_ICD_FILENAMES", "/nonexistent", 1);
    char id[32];
    ASSERT_OK(open_by("auto", id));
    cr_expect_str_eq(id, "cpu");
    EXPECT_ERROR(open_by("opencl", id), TAMIS_NO_DEVICE, "opencl: no driver");
    EXPECT_ERROR(open_by("vulkan", id), TAMIS_NO_DEVICE, "vulkan: ");

    tamis_device_list *list;
    ASSERT_OK(tamis_device_list_create(&list));
    cr_expect_null(tamis_device_list_get(list, 2));
    cr_expect_not_null(tamis_device_list_note(list, 1));
    tamis_device_list_destroy(list);
}

Test(devices, auto_never_takes_a_software_driver)
{
    tamis_device *device;
    ASSERT_OK(tamis_device_open(NULL, &device));
    const tamis_device_info *info = tamis_device_get_info(device);
    cr_expect(info->type == TAMIS_DEVICE_GPU || strcmp(info->id, "cpu") == 0);
    tamis_device_close(device);
}
