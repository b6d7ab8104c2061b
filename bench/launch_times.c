// Prints what each launch of a plan adds to a run, by the device's own timestamps. It times the
// plan's first launch, then its first two, and so on, so each meets the caches as in a whole run.
//
// Usage: tamis_launch_times SELECTOR CASES.json...
#include "cases/case_list.h"
#include "cases/execute.h"

#include "api/core/objects.h"

#include <stdlib.h>

static const double seconds_each = 0.01;

static bool time_first_launches(const Target *target, const Case *c, tamis_plan *plan, int count,
                                Timing *timing, Failure *failure)
{
    const int all = plan->list.count;
    const Dispatch last = plan->dispatches[count - 1];
    plan->list.count = count;
    plan->dispatches[count - 1].ends_batch = true;
    bool is_timed = measure_plan(target, c, plan, seconds_each, timing, failure);
    plan->list.count = all;
    plan->dispatches[count - 1] = last;
    return is_timed;
}

static bool print_launches(const Target *target, const Case *c, tamis_plan *plan, Failure *failure)
{
    printf("%s (%s)\n", c->name, plan->info.variant);
    Timing before = {0}, timing;
    for (int i = 0; i < plan->list.count; i++, before = timing) {
        if (!time_first_launches(target, c, plan, i + 1, &timing, failure))
            return false;
        const Launch *launch = &plan->list.launches[i];
        printf("  %-22s %7" PRId64 " x %-4" PRIu32 " %8.1f us, so far %8.1f\n",
               launch->kernel.code ? launch->kernel.code->name : "gemv", launch->groups,
               launch->kernel.group_size, 1e3 * (timing.device_ms - before.device_ms),
               1e3 * timing.device_ms);
    }
    return true;
}

static bool print_cases(const Target *target, CaseList *list, Failure *failure)
{
    bool is_timed = true;
    for (Case c; is_timed && case_list_next(list, &c); case_free(&c)) {
        tamis_plan *plan = NULL;
        is_timed =
            plan_case(target, &c, &plan, failure) && print_launches(target, &c, plan, failure);
        tamis_plan_destroy(plan);
    }
    return is_timed;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: tamis_launch_times SELECTOR CASES.json...\n", stderr);
        return 2;
    }
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .selector = argv[1], .flags = TAMIS_DEVICE_TIMESTAMPS);
    Target target = {0};
    CaseList list = {0};
    Failure failure;
    bool is_timed = case_list_open(&list, argv + 2, argc - 2, &failure) &&
                    target_open(&target, &desc, &failure) && print_cases(&target, &list, &failure);
    if (!is_timed)
        fprintf(stderr, "%s\n", failure.text);
    target_close(&target);
    case_list_close(&list);
    return is_timed ? EXIT_SUCCESS : EXIT_FAILURE;
}
