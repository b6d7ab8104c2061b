// Calls on the caller's own memory.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for MAP_ANONYMOUS
#include "tests/support/faults.h"
#include "tests/support/mixed_calls.h"
#include "tests/support/support.h"

#include "cases/execute.h"

#include <sys/mman.h>
#include <unistd.h>

#define ARRAY(...) (&(const tamis_array)TAMIS_ARRAY(__VA_ARGS__))

// Memory with a page at either end that faults when it is touched.
typedef struct {
    char *mapping;
    size_t mapped;
    tamis_array array;
} Fenced;

static Fenced fence(const tamis_layout *layout, const void *contents, bool is_at_end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t bytes = 0;
    if (layout->dtype == TAMIS_NONE)
        return (Fenced){0};
    ASSERT_OK(tamis_layout_bytes(layout, &bytes));
    size_t inner = (bytes + page - 1) / page * page;
    char *mapping = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(mapping != MAP_FAILED && !mprotect(mapping + page, inner, PROT_READ | PROT_WRITE));
    char *data = mapping + page + (is_at_end ? inner - bytes : 0);
    if (contents) {
        memcpy(data, contents, bytes);
        cr_assert(!mprotect(mapping + page, inner, PROT_READ));
    }
    return (Fenced){mapping, inner + 2 * page, {*layout, data}};
}

static void expect_same_when_fenced(const Target *target, Case *c, bool is_at_end)
{
    Outcome buffered;
    execute(target, c, &buffered);
    Fenced given[MAX_CASE_TENSORS], made[MAX_CASE_TENSORS];
    tamis_array inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        const Input *input = &c->inputs[i];
        given[i] =
            fence(&input->view, input->data.data ? nth_element(&input->data, input->offset) : NULL,
                  is_at_end);
        made[i] = fence(&buffered.outputs[i].layout, NULL, is_at_end);
        inputs[i] = given[i].array;
        outputs[i] = made[i].array;
    }
    tamis_status status = tamis_compute(target->device, c->op, &c->desc, inputs, MAX_CASE_TENSORS,
                                        outputs, MAX_CASE_TENSORS);
    cr_expect_eq(status, buffered.failure.status, "%s: %s", c->name, tamis_last_error());
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        uint64_t bytes = 0;
        if (outputs[i].data && tamis_layout_bytes(&outputs[i].layout, &bytes) == TAMIS_OK)
            cr_expect(!memcmp(outputs[i].data, buffered.outputs[i].data, bytes), "%s", c->name);
        munmap(given[i].mapping, given[i].mapped);
        munmap(made[i].mapping, made[i].mapped);
    }
    outcome_free(&buffered);
    case_free(c);
}

static void check_fenced(Where where, int count)
{
    Target target = open_plain(where);
    cr_assert(tamis_device_get_info(target.device)->works_in_place);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < count; number++) {
            Case c;
            if (suite_drawn(op, where == ON_CPU ? (Types)(number % TYPES_KINDS) : 0, number, 1, &c))
                expect_same_when_fenced(&target, &c, number % 4 != 0);
        }
    }
    target_close(&target);
}

Test(in_place, no_byte_outside_an_array_is_touched_on_cpu)
{
    check_fenced(ON_CPU, 20 * setting("TAMIS_TEST_CASES", 12));
}

Test(slow, no_byte_outside_an_array_is_touched_on_opencl)
{
    check_fenced(ON_OPENCL, setting("TAMIS_TEST_CASES", 12) / 2);
}

// A copy would read the rows that fault.
static void expect_no_copy(Where where)
{
    enum { ROWS = 64, COLUMNS = 1 << 14, ROW_BYTES = 4 * COLUMNS };
    static float y[COLUMNS];
    Target target = open_plain(where);
    float *x = mmap(NULL, (size_t)ROWS * ROW_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int32_t row = 3;
    cr_assert(!mprotect(x + (size_t)row * COLUMNS, ROW_BYTES, PROT_READ | PROT_WRITE));
    x[row * COLUMNS + 1] = 5;
    ASSERT_OK(tamis_gather(target.device,
                           &(tamis_gather_desc)TAMIS_DESC(tamis_gather_desc, .axis = 0),
                           ARRAY(x, TAMIS_F32, ROWS, COLUMNS), ARRAY(&row, TAMIS_I32, 1),
                           ARRAY(y, TAMIS_F32, 1, COLUMNS)));
    EXPECT_ELEMENTS(y, float, 0, 5, 0);
    munmap(x, (size_t)ROWS * ROW_BYTES);
    target_close(&target);
}

Test(in_place, nothing_is_copied)
{
    expect_no_copy(ON_CPU);
    expect_no_copy(ON_OPENCL);
}

TEST_ON_EACH_DEVICE(in_place, a_repeated_call_neither_plans_nor_allocates)
{
    Target target = open_plain(where);
    for (int turn = 0; turn < 4; turn++) {
        int made = faults.allocations_made;
        for (int number = 0; number < 4; number++)
            cr_assert(is_right(target.device, number));
        // The reference allocates for its own work. Vulkan records again for buffers that have
        // grown.
        cr_expect(turn <= (where == ON_VULKAN) || where == ON_HOST ||
                      faults.allocations_made == made,
                  "%d allocations", faults.allocations_made - made);
    }
    target_close(&target);
    cr_expect_eq(faults.objects_held, 0);
}

TEST_ON_EACH_DEVICE(in_place, arrays_may_overlap_and_be_unaligned)
{
    Target target = open_plain(where);
    const tamis_gather_desc desc = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    int32_t both[8] = {3, 2, 1, 0, 13, 12, 11, 10};
    const tamis_array *indices = ARRAY(both, TAMIS_I32, 4), *x = ARRAY(both + 2, TAMIS_I32, 6);
    ASSERT_OK(tamis_gather(target.device, &desc, x, indices, ARRAY(both + 1, TAMIS_I32, 4)));
    EXPECT_ELEMENTS(both, int32_t, 3, 12, 13, 0, 1, 12, 11, 10);

    char bytes[34] = {0};
    memcpy(bytes + 1, (const int32_t[]){7, 8, 9, 10}, 16);
    ASSERT_OK(tamis_gather(target.device, &desc, ARRAY(bytes + 1, TAMIS_I32, 4),
                           ARRAY(both + 3, TAMIS_I32, 2), ARRAY(bytes + 17, TAMIS_I32, 2)));
    EXPECT_ELEMENTS(bytes + 17, int32_t, 7, 8, 0);
    target_close(&target);
}

Test(in_place, a_plan_names_the_array_that_is_wrong)
{
    Target target = open_plain(ON_CPU);
    const float x[] = {1, 3, 2};
    int32_t out[3] = {0};
    const tamis_layout layout = TAMIS_LAYOUT(TAMIS_F32, 3);
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 2);
    const tamis_plan_desc desc = TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, &layout, 1);
    const void *inputs[] = {x, x};
    tamis_plan *plan;
    ASSERT_OK(tamis_plan_create(target.device, &desc, &plan));
    EXPECT_INVALID(tamis_plan_compute(plan, inputs, 0, NULL, 0), "topk: x has no data");
    EXPECT_INVALID(tamis_plan_compute(plan, inputs, 2, NULL, 0), "valid_count is given");
    EXPECT_INVALID(tamis_plan_compute(plan, inputs, 1, (void *[]){out, out + 1}, 2), "overlaps");
    ASSERT_OK(tamis_plan_compute(plan, inputs, 1, (void *[]){NULL, out}, 2));
    EXPECT_ELEMENTS(out, int32_t, 1, 2, 0);
    tamis_plan_destroy(plan);
    target_close(&target);
}
