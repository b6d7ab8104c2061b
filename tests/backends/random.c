// Seeded cases against the host reference: with each variant forced, and under tight limits.
// TAMIS_TEST_SEED draws other cases, and TAMIS_TEST_CASES sets how many of each operation.
#include "tests/support/faults.h"
#include "tests/support/support.h"

typedef struct {
    Where where;
    tamis_op first_op, last_op; // which share their kernels
} Family;

static struct criterion_test_params families(void)
{
    static Family all[] = {
        {ON_CPU, TAMIS_OP_MAX_POOL, TAMIS_OP_AVG_POOL},
        {ON_OPENCL, TAMIS_OP_MAX_POOL, TAMIS_OP_AVG_POOL},
        {ON_VULKAN, TAMIS_OP_MAX_POOL, TAMIS_OP_AVG_POOL},
        {ON_CPU, TAMIS_OP_TOPK, TAMIS_OP_TOPK},
        {ON_OPENCL, TAMIS_OP_TOPK, TAMIS_OP_TOPK},
        {ON_VULKAN, TAMIS_OP_TOPK, TAMIS_OP_TOPK},
        {ON_CPU, TAMIS_OP_NMS, TAMIS_OP_NMS},
        {ON_OPENCL, TAMIS_OP_NMS, TAMIS_OP_NMS},
        {ON_VULKAN, TAMIS_OP_NMS, TAMIS_OP_NMS},
        {ON_CPU, TAMIS_OP_MULTICLASS_NMS, TAMIS_OP_MULTICLASS_NMS},
        {ON_OPENCL, TAMIS_OP_MULTICLASS_NMS, TAMIS_OP_MULTICLASS_NMS},
        {ON_VULKAN, TAMIS_OP_MULTICLASS_NMS, TAMIS_OP_MULTICLASS_NMS},
        {ON_CPU, TAMIS_OP_LOCAL_PEAKS, TAMIS_OP_LOCAL_PEAKS},
        {ON_OPENCL, TAMIS_OP_LOCAL_PEAKS, TAMIS_OP_LOCAL_PEAKS},
        {ON_VULKAN, TAMIS_OP_LOCAL_PEAKS, TAMIS_OP_LOCAL_PEAKS},
        {ON_CPU, TAMIS_OP_GATHER, TAMIS_OP_GATHER_SLICES},
        {ON_OPENCL, TAMIS_OP_GATHER, TAMIS_OP_GATHER_SLICES},
        {ON_VULKAN, TAMIS_OP_GATHER, TAMIS_OP_GATHER_SLICES},
        {ON_CPU, TAMIS_OP_ROI_ALIGN, TAMIS_OP_ROI_ALIGN},
        {ON_OPENCL, TAMIS_OP_ROI_ALIGN, TAMIS_OP_ROI_ALIGN},
        {ON_VULKAN, TAMIS_OP_ROI_ALIGN, TAMIS_OP_ROI_ALIGN},
        {ON_CPU, TAMIS_OP_MAX_UNPOOL, TAMIS_OP_MAX_UNPOOL},
        {ON_OPENCL, TAMIS_OP_MAX_UNPOOL, TAMIS_OP_MAX_UNPOOL},
        {ON_VULKAN, TAMIS_OP_MAX_UNPOOL, TAMIS_OP_MAX_UNPOOL},
        {ON_CPU, TAMIS_OP_INSTANCE_MASKS, TAMIS_OP_INSTANCE_MASKS},
        {ON_OPENCL, TAMIS_OP_INSTANCE_MASKS, TAMIS_OP_INSTANCE_MASKS},
        {ON_VULKAN, TAMIS_OP_INSTANCE_MASKS, TAMIS_OP_INSTANCE_MASKS},
        {ON_CPU, TAMIS_OP_SAMPLE, TAMIS_OP_SAMPLE},
        {ON_OPENCL, TAMIS_OP_SAMPLE, TAMIS_OP_SAMPLE},
        {ON_VULKAN, TAMIS_OP_SAMPLE, TAMIS_OP_SAMPLE},
    };
    return cr_make_param_array(Family, all, COUNT_OF(all));
}

// Returns how many passed. A case may be unsupported, as a forced variant need not fit it.
static int check_family(const Target *target, const Family *family, int seed, int percent)
{
    enum { MOST_DRAWS = 1000 };
    seed += setting("TAMIS_TEST_SEED", 0);
    int cases = setting("TAMIS_TEST_CASES", 8);
    int passed = 0, count = cases * percent / 100, least = 1 + cases / 12;
    for (tamis_op op = family->first_op; op <= family->last_op; op++) {
        // A variant that fits few cases gets more draws, until enough have run.
        for (int number = 0; number < count || (passed < least && number < MOST_DRAWS); number++) {
            Case c;
            Failure why;
            suite_case(op, number, (uint64_t)seed, &c);
            Verdict verdict = check_case(target, &c, &why);
            cr_expect_neq(verdict, FAILED, "%s with seed %d on %s, variant %s: %s", c.name, seed,
                          selector_for(family->where), target->variant ? target->variant : "auto",
                          why.text);
            passed += verdict == PASSED && !is_empty(&c.expected.outcome.outputs[0].layout);
            case_free(&c);
        }
    }
    return passed;
}

// clang-format off
#define FAMILY_TEST(suite, name) \
    ParameterizedTestParameters(suite, name) { return families(); } \
    ParameterizedTest(const Family *family, suite, name)
// clang-format on

// PoCL takes seconds to build each kernel of the gpu family, so those are among the slow tests.
static void check_variants(const Family *family, bool is_slow)
{
    Target target =
        open_on(family->where, (tamis_device_desc){.flags = TAMIS_DEVICE_CHECK_SCRATCH});
    tamis_op op = family->first_op;
    for (size_t i = 0; (target.variant = tamis_op_variant_name(op, i)); i++) {
        bool takes_long =
            family->where == ON_OPENCL && tamis_op_variant_family(op, i) == TAMIS_FAMILY_GPU;
        if (takes_long == is_slow &&
            variant_applies(op, tamis_device_get_info(target.device), target.variant))
            cr_expect_gt(check_family(&target, family, 1, 100), 0, "no case ran %s",
                         target.variant);
    }
    target_close(&target);
    cr_expect_eq(faults.objects_held, 0);
}

FAMILY_TEST(random, every_variant)
{
    check_variants(family, false);
}

FAMILY_TEST(slow, random_cases_of_the_gpu_variants_on_opencl)
{
    check_variants(family, true);
}

// The types that only the generic kernels take, and arithmetic in f64.
FAMILY_TEST(random, rarer_types)
{
    Target target =
        open_on(family->where, (tamis_device_desc){.flags = TAMIS_DEVICE_CHECK_SCRATCH});
    int drawn = 0;
    for (tamis_op op = family->first_op; op <= family->last_op; op++) {
        for (Types types = TYPES_RARE; types < TYPES_KINDS; types++) {
            Case c;
            for (int number = 0;
                 number < setting("TAMIS_TEST_CASES", 8) / 2 &&
                 suite_drawn(op, types, number, (uint64_t)setting("TAMIS_TEST_SEED", 0), &c);
                 number++, drawn++)
                expect_case_passes(&target, &c);
        }
    }
    cr_expect_gt(drawn, 0);
    target_close(&target);
}

static void check_with(const Family *family, tamis_device_desc desc, int seed, int percent)
{
    Target target = open_on(family->where, desc);
    cr_expect_gt(check_family(&target, family, seed, percent), 0);
    target_close(&target);
    cr_expect_eq(faults.objects_held, 0);
}

enum { AS_A_GPU = TAMIS_DEVICE_GPU_FAMILY | TAMIS_DEVICE_STAGING };

FAMILY_TEST(slow, random_cases_in_groups_of_32)
{
    check_with(family, (tamis_device_desc){.flags = AS_A_GPU, .max_group_size = 32}, 3, 20);
}

// Each size of group is another build of every kernel.
FAMILY_TEST(slow, random_cases_in_groups_of_64)
{
    check_with(family, (tamis_device_desc){.flags = AS_A_GPU, .max_group_size = 64}, 2, 20);
}

// Most of the suite's tensors are then larger than a binding.
FAMILY_TEST(random, small_bindings)
{
    bool is_nms = family->first_op == TAMIS_OP_NMS || family->first_op == TAMIS_OP_MULTICLASS_NMS;
    uint32_t bytes = is_nms ? 64 << 10 : 4 << 10;
    check_with(family, (tamis_device_desc){.max_binding_bytes = bytes}, 4, 100);
}
