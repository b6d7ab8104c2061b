// Drivers that cannot be had here, as those that can play them.
#include "tests/support/support.h"

#include "api/core/objects.h"
#include "backends/vulkan/vulkan.h"
#include "tests/support/disguise.h"
#include "tests/support/lending.h"

enum { INTEL = 0x8086, APPLE = 0x106b, SPIRV_1_0 = 0x10000 };

static void expect_every_operation_as_vulkan_1_0(const Target *target)
{
    cr_expect_not(target->device->limits.has_subgroups);
    cr_expect_geq(target->device->limits.buffer_bytes, 128 << 20);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        Case c = small_case(op);
        expect_case_passes(target, &c);
    }
    for (int i = 0; i < target->device->kernel_count; i++) {
        uint32_t header[2];
        tms_spirv_unpack(&(PackedSpirv){target->device->kernels[i].key.code->spirv.packed,
                                        .bytes = sizeof header},
                         header);
        cr_expect_eq(header[1], SPIRV_1_0);
    }
}

Test(disguises, a_device_of_version_1_0_runs_and_keeps_its_quirks_on_vulkan)
{
    disguise.has_old_device = true;
    Target target = open_plain(ON_VULKAN);
    cr_expect_null(strstr(target.device->described.facts.driver, "vendor 0x"));
    expect_every_operation_as_vulkan_1_0(&target);
    target_close(&target);
}

static tamis_status adopt_from(const Target *application, uint32_t api_version,
                               tamis_device **device)
{
    tamis_vulkan_device_desc lent = describe_as_lent(application->device);
    lent.api_version = api_version;
    return tamis_vulkan_device_adopt(&lent, NULL, device);
}

Test(disguises, an_instance_of_version_1_0_is_made_and_adopted_on_vulkan)
{
    disguise.has_old_loader = true;
    Target application = open_plain(ON_VULKAN), guest = {0};
    ASSERT_OK(adopt_from(&application, 0, &guest.device));
    ASSERT_OK(tamis_stream_create(guest.device, &guest.stream));
    cr_expect_not(application.device->limits.has_subgroups);
    cr_expect_eq(guest.device->described.facts.inlines_params,
                 strstr(guest.device->described.facts.name, "llvmpipe") != NULL);
    expect_every_operation_as_vulkan_1_0(&guest);
    target_close(&guest);
    target_close(&application);
}

Test(disguises, an_application_has_subgroups_unless_it_says_version_1_0)
{
    Target application = open_plain(ON_VULKAN);
    const uint32_t versions[] = {0, VK_API_VERSION_1_0, VK_API_VERSION_1_2};
    for (int i = 0; i < COUNT_OF(versions); i++) {
        tamis_device *device;
        ASSERT_OK(adopt_from(&application, versions[i], &device));
        cr_expect_eq(device->limits.has_subgroups, versions[i] != VK_API_VERSION_1_0);
        tamis_device_close(device);
    }
    target_close(&application);
}

static void keep_warning(void *text, int32_t level, const char *message)
{
    if (level == TAMIS_LOG_WARNING)
        snprintf(text, sizeof(Failure){0}.text, "%s", message);
}

Test(disguises, an_old_moltenvk_is_refused_by_every_route_with_the_cause)
{
    const char *cause = "(MoltenVK 1.2.11) is unsupported: MoltenVK before 1.3.0";
    Target application = open_plain(ON_VULKAN);
    disguise = (Disguise){.driver_name = "MoltenVK", .driver_info = "1.2.11"};
    tamis_device *device;
    EXPECT_ERROR(adopt_from(&application, 0, &device), TAMIS_UNSUPPORTED, cause);
    target_close(&application);

    Failure warning = {0};
    tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .log = keep_warning, .log_user = warning.text);
    ASSERT_OK(tamis_device_open(&desc, &device));
    cr_expect_not_null(strstr(warning.text, cause));
    tamis_device_close(device);
    const char *const selectors[] = {"vulkan", "vulkan:0", "vulkan:molten"};
    for (int i = 0; i < COUNT_OF(selectors); i++) {
        desc.selector = selectors[i];
        EXPECT_ERROR(tamis_device_open(&desc, &device), TAMIS_UNSUPPORTED, cause);
    }

    tamis_device_list *list;
    ASSERT_OK(tamis_device_list_create(&list));
    for (size_t i = 0; tamis_device_list_get(list, i); i++)
        cr_expect_str_neq(tamis_device_list_get(list, i)->backend, "vulkan");
    cr_assert_not_null(tamis_device_list_note(list, 0));
    cr_expect_not_null(strstr(tamis_device_list_note(list, 0), cause));
    tamis_device_list_destroy(list);
}

Test(disguises, subgroups_are_left_alone_where_they_are_wrong_or_spill)
{
    static const struct {
        Disguise disguise;
        bool has_subgroups;
    } rows[] = {
        {{.driver_name = "MoltenVK", .driver_info = "1.3.0", .vendor_id = APPLE}, true},
        {{.driver_name = "MoltenVK", .driver_info = "1.4.1", .vendor_id = INTEL}, false},
        {{.driver_name = "MoltenVK", .driver_info = "1.4.2", .vendor_id = INTEL}, true},
        {{.driver_name = "MoltenVK", .driver_info = "1.10.0", .vendor_id = INTEL}, true},
        {{.driver_name = "panvk", .driver_info = "Mesa 26.1.6"}, false},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        disguise = rows[i].disguise;
        Target target = open_plain(ON_VULKAN);
        cr_expect_eq(target.device->limits.has_subgroups, rows[i].has_subgroups, "row %d", i);
        target_close(&target);
    }
}

Test(disguises, only_an_old_llvmpipe_has_the_short_loop_budget)
{
    static const struct {
        DeviceFacts facts;
        bool is_short;
    } rows[] = {
        {{.name = "llvmpipe", .driver = "llvmpipe Mesa 22.3.6 (LLVM 15.0.6)"}, true},
        {{.name = "llvmpipe", .driver = "llvmpipe Mesa 26.1.6-1 (LLVM 19.1.7)"}, false},
        {{.name = "llvmpipe", .driver = "rusticl 22.3.6"}, true},
        {{.name = "llvmpipe", .driver = "rusticl 26.1.6"}, false},
        {{.name = "llvmpipe", .driver = "vendor 0x10005 version 0x1"}, true},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        DeviceFacts facts = rows[i].facts;
        tms_apply_quirks(&facts);
        cr_expect_eq(facts.limits.loop_budget < 65535, rows[i].is_short, "%s", facts.driver);
    }
}

Test(disguises, a_device_that_rounds_towards_zero_refuses_nms_alone)
{
    disguise.rounds_towards_zero = true;
    Target target = open_plain(ON_VULKAN);
    Case c = small_case(TAMIS_OP_NMS);
    Failure why;
    cr_expect_eq(check_case(&target, &c, &why), SKIPPED);
    cr_expect_not_null(strstr(why.text, "rounds towards zero"));
    case_free(&c);
    c = small_case(TAMIS_OP_TOPK);
    expect_case_passes(&target, &c);
    target_close(&target);
}

Test(disguises, the_opencl_library_of_an_older_pixel_is_switched_on)
{
    disguise.is_pixel = true;
    Target target = open_plain(ON_OPENCL);
    Case c = small_case(TAMIS_OP_GATHER);
    expect_case_passes(&target, &c);
    target_close(&target);
}

Test(disguises, a_discrete_gpu_copies_beside_its_work_on_vulkan)
{
    disguise.is_discrete = true;
    Target target = open_plain(ON_VULKAN);
    const Sample sample = sample_create(&target);
    disguise.submissions[0] = disguise.submissions[1] = 0;
    ASSERT_OK(sample_run(&sample, target.stream));
    cr_expect(disguise.submissions[0] == 1 && disguise.submissions[1] == 0);
    sample_check_and_free(&sample, target.stream);
    cr_expect(disguise.submissions[0] == 1 && disguise.submissions[1] == 1);
    target_close(&target);
}
