#include "cli/commands.h"

#include "cli/case_list.h"

#include <limits.h>
#include <stdlib.h>

int bench_command(int argc, char **argv)
{
    const char *json = NULL, *variant = NULL, *first = NULL, *copies = NULL, *duration = NULL;
    const Usage usage = {
        "bench",
        "CASES.json...",
        1,
        INT_MAX,
        "Times each case for about a second, after a warm-up: the median wall time from submit to\n"
        "completion, with the inputs already on the device.",
        "cases.json --device opencl --json",
        {{"json", NULL, "print an array of name, median_ms, launches, scratch_bytes and variant",
          &json},
         {"variant", "NAME", "force this algorithm", &variant},
         {"copies", NULL, "time uploading the inputs and downloading the outputs too", &copies},
         {"seconds", "S", "time each case for about so long (1)", &duration},
         {"first", NULL, "time one go instead, from planning to the result on the host", &first}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    char *end = NULL;
    double seconds = duration ? strtod(duration, &end) : 1;
    if ((end && *end) || !(seconds > 0 && seconds <= 3600))
        usage_error("bench", "--seconds is \"%s\", but must be above 0 and at most 3600", duration);
    CaseList list = case_list_open(&arguments);
    Target target = open_target(&arguments);
    target.variant = variant;
    target.times_copies = copies != NULL;
    if (!json)
        printf("%-32s %10s %9s %14s  %s\n", "case", "median ms", "launches", "scratch bytes",
               "variant");

    json_t *rows = json_array();
    int status = EXIT_SUCCESS;
    for (Case c; case_list_next(&list, &c); case_free(&c)) {
        Timing timing;
        Failure failure;
        if (!(first ? measure_first(&target, &c, &timing, &failure)
                    : measure(&target, &c, seconds, &timing, &failure))) {
            case_list_print(&list, &c, stderr, "tamis:", failure.text);
            status = EXIT_FAILURE;
            continue;
        }
        json_array_append_new(
            rows, json_pack("{ss, sf, sI, sI, ss}", "name", c.name, "median_ms", timing.median_ms,
                            "launches", (json_int_t)timing.launches, "scratch_bytes",
                            (json_int_t)timing.scratch_bytes, "variant", timing.variant));
        if (!json)
            printf("%-32s %10.3f %9" PRIu32 " %14" PRIu64 "  %s\n", c.name, timing.median_ms,
                   timing.launches, timing.scratch_bytes, timing.variant);
        fflush(stdout);
    }
    if (json)
        print_json(json_incref(rows));
    json_decref(rows);
    target_close(&target);
    case_list_close(&list);
    return status;
}
