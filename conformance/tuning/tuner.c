#include "conformance/tuning/tuner.h"

#include "conformance/suite/operations.h"

// A choice must take less than this share of the default's time, twice, to be more than noise.
static const double worthwhile = 0.9;
static const double trial_seconds = 0.05, final_seconds = 0.25;
// Where a variant is this many times slower than the best, no group size will save it.
static const double hopeless = 3;

typedef struct {
    const char *variant;
    uint32_t max_group_size;
    double ms;
} Choice;

static bool time_choice(Tuner *tuner, const Case *c, Choice *choice, double seconds, Timing *timing)
{
    Failure failure;
    tuner->target.variant = choice->variant;
    tuner->target.max_group_size = choice->max_group_size;
    if (measure(&tuner->target, c, seconds, timing, &failure)) {
        choice->ms = timing->median_ms;
        return true;
    }
    if (failure.status != TAMIS_UNSUPPORTED || !choice->variant) {
        print_line(stderr, "tamis: %s: %s", c->name, failure.text);
        tuner->has_failed = true;
    }
    return false;
}

// False if the choice does not fit the case, or gives a wrong result.
static bool try_choice(Tuner *tuner, Case *c, Choice *choice)
{
    Timing timing;
    Failure why;
    if (!time_choice(tuner, c, choice, trial_seconds, &timing))
        return false;
    if (check_case(&tuner->target, c, &why) == PASSED)
        return true;
    print_line(stderr, "tamis: %s is wrong with %s, so that is left out: %s", c->name,
               choice->variant, why.text);
    tuner->has_failed = true;
    return false;
}

static Choice find_best(Tuner *tuner, Case *c, double usual_ms)
{
    static const uint32_t group_sizes[] = {0, 128, 64, 32};
    Choice best = {.ms = INFINITY};
    const char *variant;
    for (size_t row = 0; (variant = tamis_op_variant_name(c->op, row)); row++) {
        // The cpu family has no groups to size.
        for (int i = 0;
             i <
             (tamis_op_variant_family(c->op, row) == TAMIS_FAMILY_CPU ? 1 : COUNT_OF(group_sizes));
             i++) {
            Choice choice = {variant, group_sizes[i]};
            if (!try_choice(tuner, c, &choice))
                break;
            best = choice.ms < best.ms ? choice : best;
            if (choice.ms > hopeless * fmin(best.ms, usual_ms))
                break;
        }
    }
    return best;
}

void tune_case(Tuner *tuner, Case *c)
{
    Choice usual = {0};
    Timing timing, unused;
    if (!time_choice(tuner, c, &usual, trial_seconds, &timing))
        return;
    Choice best = find_best(tuner, c, usual.ms);
    bool wins = best.variant && (best.max_group_size || strcmp(best.variant, timing.variant) != 0);
    for (int round = 0; round < 2 && wins; round++)
        wins = time_choice(tuner, c, &usual, final_seconds, &unused) &&
               time_choice(tuner, c, &best, final_seconds, &unused) &&
               best.ms < worthwhile * usual.ms;

    printf("%-34s %9.3f ms  %-13s", c->name, usual.ms, timing.variant);
    if (wins) {
        ShortText size = {"*"};
        if (best.max_group_size)
            snprintf(size.text, sizeof size.text, "%" PRIu32, best.max_group_size);
        printf(" -> %9.3f ms  %s, groups of %s", best.ms, best.variant,
               best.max_group_size ? size.text : "any size");
        json_object_set_new(tuner->rules, timing.shape_class.text,
                            json_sprintf("%s %s", best.variant, size.text));
    } else if (!json_object_get(tuner->rules, timing.shape_class.text)) {
        json_object_set_new(tuner->rules, timing.shape_class.text, json_null());
    }
    putchar('\n');
    fflush(stdout);
}
