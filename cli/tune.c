// Times the variants and group sizes that fit each case, and writes the winners as a tuning file.
#include "cli/commands.h"

#include "cli/case_list.h"
#include "cli/cases/files.h"
#include "cli/cases/judge.h"
#include "cli/suite/typical.h"
#include "cli/tuning_file.h"

#include <limits.h>
#include <stdlib.h>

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

typedef struct {
    Target target;
    json_t *rules; // see tuning_file_update()
    bool has_failed;
} Tuner;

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
        for (int i = 0; i < (strncmp(variant, "cpu_", 4) == 0 ? 1 : COUNT_OF(group_sizes)); i++) {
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

static void tune_case(Tuner *tuner, Case *c)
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

static bool save_rules(const Tuner *tuner, const char *out, Failure *failure)
{
    if (tuner->has_failed && (has_contents(out) || json_object_size(tuner->rules) == 0))
        return REJECT(failure, "%s is left as it was, since a case failed", out);
    if (!tuning_file_update(out, tamis_device_get_info(tuner->target.device), tuner->rules,
                            failure))
        return false;
    print_line(stdout, "saved to %s", out);
    return true;
}

int tune_command(int argc, char **argv)
{
    const char *out = NULL;
    const Usage usage = {
        "tune",
        "[CASES.json...]",
        0,
        INT_MAX,
        "Times every variant and group size that fits each case, checks it against the host\n"
        "reference, and writes those that beat the default to a file for --tuning or tuning_file.\n"
        "With no case file, it takes shapes from common networks. It exits 1 if any was wrong.",
        "--device vulkan --out my-gpu.tuning",
        {{"out", "FILE", "the tuning file to write, or to update", &out, 'o'}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (!out || !out[0])
        usage_error("tune", "it needs --out");
    CaseList list = case_list_open(&arguments);
    Tuner tuner = {.target = open_target(&arguments), .rules = json_object()};
    const tamis_device_info *info = tamis_device_get_info(tuner.target.device);
    if (info->type == TAMIS_DEVICE_HOST)
        usage_error("tune", "the host device has nothing to tune");
    Failure failure;
    if (!reserve_file("--out", out, &failure) || !require_tuning_file(out, &failure))
        exit(report(&failure));
    print_line(stdout, "device %s: %s (%s)", info->id, info->name, info->driver);

    Case c;
    for (int i = 0; arguments.operand_count ? case_list_next(&list, &c) : typical_case(i, &c);
         i++) {
        tune_case(&tuner, &c);
        case_free(&c);
    }
    int status = tuner.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (!save_rules(&tuner, out, &failure))
        status = report(&failure);
    json_decref(tuner.rules);
    target_close(&tuner.target);
    case_list_close(&list);
    return status;
}
