// Each variant, run over and over, holds the process's resident memory flat: a driver's leaks count
// too. scripts/check-all runs these on every driver.
#include "tests/support/support.h"

enum { CASES = 3, MOST_DRAWS = 2000, WARM_UP = 20, RUNS = 300, MOST_GROWTH_KILOBYTES = 512 };

// False if the variant does not fit the case.
static bool repeat(const Target *target, const Case *c, int runs)
{
    for (int run = 0; run < runs; run++) {
        Outcome outcome;
        execute(target, c, &outcome);
        bool has_run = outcome.failure.status == TAMIS_OK && strcmp(outcome.variant, "empty") != 0;
        outcome_free(&outcome);
        if (!has_run)
            return false;
    }
    return true;
}

// A driver may specialise a kernel on its parameters, so several cases are run. A leak shows in
// both halves of a run, where a cache that fills shows in one.
static int check_variant(const Target *target, tamis_op op, int64_t most_elements)
{
    int checked = 0;
    for (int number = 0; number < MOST_DRAWS && checked < CASES; number++) {
        Case c;
        suite_case(op, number, 0, &c);
        if (element_count(&c.inputs[0].view) <= most_elements &&
            element_count(&c.inputs[1].view) <= most_elements && repeat(target, &c, WARM_UP)) {
            long marks[3] = {resident_kilobytes()};
            for (int half = 1; half <= 2; half++) {
                cr_assert(repeat(target, &c, RUNS / 2));
                marks[half] = resident_kilobytes();
            }
            cr_expect(marks[1] - marks[0] < MOST_GROWTH_KILOBYTES / 2 ||
                          marks[2] - marks[1] < MOST_GROWTH_KILOBYTES / 2,
                      "%s as %s grew by %ld KiB", c.name, target->variant, marks[2] - marks[0]);
            checked++;
        }
        case_free(&c);
    }
    return checked;
}

TEST_ON_EACH_DRIVER(slow, resident_memory_stays_flat_in_every_variant)
{
    Target target = open_plain(where);
    target.guarded = false;
    const tamis_device_info *device = tamis_device_get_info(target.device);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (size_t i = 0; (target.variant = tamis_op_variant_name(op, i)); i++) {
            int checked = check_variant(&target, op, 600);
            if (checked == 0)
                checked = check_variant(&target, op, 20000);
            cr_expect(checked > 0 || !variant_applies(op, device, target.variant),
                      "no case of %s ran %s", tamis_op_name(op), target.variant);
        }
    }
    target_close(&target);
}
