#include "cli/commands.h"

#include "cases/case_list.h"
#include "conformance/report/report.h"
#include "conformance/suite/typical.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    const char *json, *variant, *copies, *seconds, *first, *device_time, *report;
} Flags;

typedef struct {
    Flags flags;
    double seconds;
    Target target;
    json_t *rows, *report;
} Bench;

static Arguments parse_flags(Flags *flags, int argc, char **argv)
{
    const Usage usage = {
        "bench",
        "[CASES.json...]",
        0,
        INT_MAX,
        "Times each case for about a second, after a warm-up: the median wall time from submit to\n"
        "completion, with the inputs already on the device. With no file, it takes typical shapes.",
        "cases.json --device opencl --json",
        {{"json", NULL, "print an array of name, median_ms, launches, scratch_bytes and variant",
          &flags->json},
         {"variant", "NAME", "force this algorithm", &flags->variant},
         {"copies", NULL, "time the whole call, from host arrays to host arrays", &flags->copies},
         {"seconds", "S", "time each case for about so long (1)", &flags->seconds},
         {"first", NULL, "time one go instead, from planning to the result on the host",
          &flags->first},
         {"device-time", NULL, "add device_ms, by the device's own timestamps",
          &flags->device_time},
         {"report", "FILE", "write the times as they come, for tamis report", &flags->report}},
        .takes_device = true,
    };
    Arguments arguments = parse_arguments(&usage, argc, argv);
    if (flags->device_time && flags->first)
        usage_error("bench", "--first is the host's time, so it takes no --device-time");
    if (flags->device_time)
        arguments.device.flags |= TAMIS_DEVICE_TIMESTAMPS;
    return arguments;
}

static json_t *device_ms_of(const Timing *timing)
{
    return timing->device_ms > 0 ? json_real(timing->device_ms) : NULL;
}

static void show(const Bench *bench, const Case *c, const Timing *timing)
{
    json_array_append_new(bench->rows,
                          json_pack("{ss, sf, so*, sI, sI, ss}", "name", c->name, "median_ms",
                                    timing->median_ms, "device_ms", device_ms_of(timing),
                                    "launches", (json_int_t)timing->launches, "scratch_bytes",
                                    (json_int_t)timing->scratch_bytes, "variant", timing->variant));
    if (bench->flags.json)
        return;
    printf("%-32s %10.3f", c->name, timing->median_ms);
    if (bench->flags.device_time)
        printf(" %10.3f", timing->device_ms > 0 ? timing->device_ms : NAN);
    printf(" %9" PRIu32 " %14" PRIu64 "  %s\n", timing->launches, timing->scratch_bytes,
           timing->variant);
    fflush(stdout);
}

// Takes over `found`.
static bool add_to_report(const Bench *bench, const Case *c, json_t *found, Failure *failure)
{
    const tamis_device_info *device = tamis_device_get_info(bench->target.device);
    char *runner = format_text("%s: %s", device->id, device->name);
    json_t *timing = json_pack("{ss, so}", "name", c->name, "runner", text_as_json(runner));
    free(runner);
    json_object_update_new(timing, found);
    json_array_append_new(json_object_get(bench->report, "timings"), timing);
    return !bench->flags.report ||
           write_printed(bench->flags.report, print_report, bench->report, failure);
}

static bool time_case(const Bench *bench, const Case *c, Failure *failure)
{
    Timing timing;
    if (!(bench->flags.first ? measure_first(&bench->target, c, &timing, failure)
                             : measure(&bench->target, c, bench->seconds, &timing, failure))) {
        add_to_report(bench, c, json_pack("{so}", "message", text_as_json(failure->text)), failure);
        return false;
    }
    show(bench, c, &timing);
    return add_to_report(bench, c,
                         json_pack("{sf, so*, ss}", "wall_ms", timing.median_ms, "device_ms",
                                   device_ms_of(&timing), "variant", timing.variant),
                         failure);
}

static int time_cases(const Bench *bench, CaseList *list)
{
    if (!bench->flags.json)
        printf("%-32s %10s%s %9s %14s  %s\n", "case", "median ms",
               bench->flags.device_time ? "  device ms" : "", "launches", "scratch bytes",
               "variant");
    int status = EXIT_SUCCESS, typical = 0;
    for (Case c; list->file_count ? case_list_next(list, &c) : typical_case(typical++, &c);
         case_free(&c)) {
        Failure failure;
        if (!time_case(bench, &c, &failure)) {
            case_list_print(list, &c, stderr, "tamis:", failure.text);
            status = EXIT_FAILURE;
        }
    }
    if (bench->flags.json)
        print_json(json_incref(bench->rows));
    return status;
}

int bench_command(int argc, char **argv)
{
    Bench bench = {0};
    const Flags *flags = &bench.flags;
    const Arguments arguments = parse_flags(&bench.flags, argc, argv);
    char *end = NULL;
    bench.seconds = flags->seconds ? strtod(flags->seconds, &end) : 1;
    if ((end && *end) || !(bench.seconds > 0 && bench.seconds <= 3600))
        usage_error("bench", "--seconds is \"%s\", but must be above 0 and at most 3600",
                    flags->seconds);
    if (flags->report && (flags->first || flags->copies))
        usage_error("bench", "a report's times have no copies, so it takes no --first or --copies");
    CaseList list = open_cases(&arguments);
    bench.target = open_target(&arguments);
    bench.target.variant = flags->variant;
    bench.target.times_copies = flags->copies != NULL;
    bench.rows = json_array();
    bench.report = report_create();
    Failure failure;
    int status = reserve_report("--report", flags->report, &failure) ? time_cases(&bench, &list)
                                                                     : report(&failure);
    json_decref(bench.rows);
    json_decref(bench.report);
    target_close(&bench.target);
    case_list_close(&list);
    return status;
}
