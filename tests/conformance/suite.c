// The built-in suite, which the tests share with tamis check.
#include "tests/support/support.h"

#include "cases/case_file.h"
#include "cases/save.h"
#include "tests/support/launches.h"

#include <stdlib.h>

static void count_variants(void *user, const char *name)
{
    Limits gpu = gpu_limits, cpu = cpu_limits;
    gpu.has_subgroups = cpu.has_gemv = gpu.has_f64 = cpu.has_f64 = true;
    Case c;
    cr_assert(suite_named(name, 0, &c), "%s", name);
    tamis_layout inputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        inputs[i] = c.inputs[i].view;
    Problem problem;
    if (tms_problem_init(&problem, c.op, &c.desc, inputs, MAX_CASE_TENSORS) != TAMIS_OK)
        cr_assert_fail("%s: %s", name, tamis_last_error());
    for (int i = 0; i < 2; i++) {
        LaunchList list = {0};
        if (tms_problem_plan(&problem, i ? &cpu : &gpu, c.preferred_variant, &list) == TAMIS_OK) {
            char *key =
                format_text("%p %s", (const void *)problem.operation->variants, list.variant);
            json_object_set_new(user, key,
                                json_integer(json_integer_value(json_object_get(user, key)) + 1));
            free(key);
        }
        free(list.launches);
    }
    case_free(&c);
}

Test(suite, every_case_is_valid_and_every_variant_has_cases)
{
    json_t *counts = json_object();
    suite_visit(count_variants, counts);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        Case c;
        Problem problem;
        suite_case(op, 0, 0, &c);
        tms_problem_init(&problem, op, &c.desc, NULL, 0);
        for (size_t row = 0; tamis_op_variant_name(op, row); row++) {
            char *key = format_text("%p %s", (const void *)problem.operation->variants,
                                    tamis_op_variant_name(op, row));
            cr_expect_geq(json_integer_value(json_object_get(counts, key)),
                          strstr(key, "gemv") ? 2 : 20, "%s of %s", key, tamis_op_name(op));
            free(key);
        }
        case_free(&c);
    }
    json_decref(counts);
}

static void check_if_near_a_threshold(void *target, const char *name)
{
    Case c;
    if (strncmp(name, "nms.threshold.", 14) == 0 && suite_named(name, 0, &c))
        expect_case_passes(target, &c);
}

TEST_ON_EACH_DEVICE(suite, iou_next_to_the_threshold)
{
    Target target = open_plain(where);
    suite_visit(check_if_near_a_threshold, &target);
    target_close(&target);
}

Test(suite, a_saved_case_reads_back_the_same, .init = enter_scratch_folder,
     .fini = leave_scratch_folder)
{
    Target host = open_plain(ON_HOST);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 25; number++) {
            Case c, again;
            CaseFile file;
            Failure why;
            suite_case(op, number, 9, &c);
            char *path = format_text("out/%s.json", c.name);
            cr_assert(case_save(&c, "out", "", &why) && case_file_open(&file, path, &why) &&
                          expect_of_reference(&c, &why),
                      "%s", why.text);
            case_file_read(&file, 0, &again);
            again.expected = (Expectation){true, c.expected.outcome};
            c.expected = (Expectation){0};
            expect_case_passes(&host, &again);
            case_free(&c);
            case_file_close(&file);
            free(path);
        }
    }
    target_close(&host);
}
