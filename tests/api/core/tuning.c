#include "tests/support/support.h"

#include "api/core/tuning.h"

#include <stdlib.h>

TestSuite(tuning, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static const tamis_device_info mali = {
    .backend = "opencl", .name = "Mali-G78 r1p1 ", .vendor = "arm"};

static tamis_status load(const char *text, Tuning *tuning)
{
    tms_tuning_free(tuning);
    *tuning = (Tuning){0};
    write_text("t", text);
    return tms_tuning_load(tuning, "t", &mali);
}

Test(tuning, rules_fall_back_from_device_to_vendor_to_generic)
{
    Tuning tuning = {0};
    ASSERT_OK(load("\xef\xbb\xbftamis tuning 1\r\n\r\n# a note\r\n"
                   "device opencl Mali-G78 r1p1\r\ntopk/select/row=256,* sort 64\r\n"
                   "device vulkan Mali-G78 r1p1\r\ntopk/* lanes *\r\n"
                   "vendor amd\ntopk/* lanes *\n"
                   "tamis tuning 1\nvendor arm\ntopk/* filter *\n"
                   "generic\ntopk/* lanes *\ngather/* runs *",
                   &tuning));
    cr_expect_str_eq(tms_tuning_find(&tuning, "topk/select/row=256,k=4,")->variant, "sort");
    cr_expect_str_eq(tms_tuning_find(&tuning, "topk/select/row=64,k=4,")->variant, "filter");
    // The built-in rule for the vendor outranks the file's generic one.
    cr_expect_eq(tms_tuning_find(&tuning, "gather/runs/line=4,")->max_group_size, 128);
    tms_tuning_free(&tuning);
}

Test(tuning, a_bad_file_is_named_with_its_line)
{
    Tuning tuning = {0};
    EXPECT_INVALID(load("", &tuning), "t is empty");
    EXPECT_INVALID(load("{\"a\": 1}\n", &tuning), "t:1: a tuning file must start with");
    EXPECT_INVALID(load("tamis tuning 1\ntopk/* sort *\n", &tuning), "t:2: a rule must follow");
    EXPECT_INVALID(load("tamis tuning 1\ngeneric\ntopk/* sort\n", &tuning), "t:3: a rule must be");
    EXPECT_INVALID(load("tamis tuning 1\ngeneric\n* * 7\n", &tuning), "the group size is 7");
    EXPECT_ERROR(load("tamis tuning 2\n", &tuning), TAMIS_UNSUPPORTED, "the version is 2");
    EXPECT_INVALID(tms_tuning_load(&tuning, "absent", &mali), "cannot read absent");
    tms_tuning_free(&tuning);
}

static void expect_variant(const Target *target, int64_t k, const char *forced, const char *wanted)
{
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = k);
    const tamis_plan_desc desc =
        TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top,
                   &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 2, 300), 1, forced);
    tamis_plan *plan;
    ASSERT_OK(tamis_plan_create(target->device, &desc, &plan));
    cr_expect_str_eq(tamis_plan_get_info(plan)->variant, wanted);
    tamis_plan_destroy(plan);
}

// The file is in version 1, with classes as that names them. It must work in every later release.
Test(tuning, a_plan_follows_a_rule_only_where_it_fits)
{
    write_text("t", "tamis tuning 1\ngeneric\ntopk/select/row=256,k=4,rows=1, lanes 64\n"
                    "topk/select/row=256,k=16,rows=1, from_a_later_release *\n");
    Target target = open_on(ON_VULKAN, (tamis_device_desc){.tuning_file = "t"});
    expect_variant(&target, 8, NULL, "lanes");
    expect_variant(&target, 9, NULL, "select");
    expect_variant(&target, 16, NULL, "select");
    expect_variant(&target, 8, "sort", "sort");
    target_close(&target);
}
