#include "cli/commands.h"

#include "cli/conformance/baseline.h"
#include "cli/conformance/checker.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    const char *list, *quick, *include, *exclude, *shard, *seed, *repeat, *soak, *timeout;
    const char *variant, *max_group_size, *probes;
    const char *json, *junit, *baseline, *write_baseline, *reproduce, *export;
    const char *deqp_case, *deqp_caselist, *deqp_log;
} Flags;

static Filter parse_filter(const Flags *flags)
{
    Filter filter = {flags->deqp_case ? flags->deqp_case : flags->include,
                     flags->exclude,
                     flags->deqp_caselist,
                     flags->quick != NULL,
                     0,
                     1};
    if (!flags->shard)
        return filter;
    char *slash, *end = NULL;
    long shard = strtol(flags->shard, &slash, 10),
         shards = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (!end || *end || shard < 1 || shard > shards)
        usage_error("check", "--shard is \"%s\", but must be I/N with I from 1 to N", flags->shard);
    filter.shard = (size_t)shard - 1;
    filter.shards = (size_t)shards;
    return filter;
}

// deqp-runner always passes these, which tune things that dEQP has and we do not.
static int drop_ignored(int argc, char **argv)
{
    int kept = 0;
    for (int i = 0; i < argc; i++) {
        if (strstr(argv[i], "--deqp-log-flush=") != argv[i] &&
            strstr(argv[i], "--deqp-shadercache") != argv[i])
            argv[kept++] = argv[i];
    }
    return kept;
}

static bool selects_all(const tamis_device_desc *device)
{
    return device->selector && strcmp(device->selector, "all") == 0;
}

static Arguments parse_flags(Flags *flags, int argc, char **argv)
{
    const Usage usage = {
        "check",
        "[CASES.json...]",
        0,
        INT_MAX,
        "Judges a device on case files or, with none, on the built-in suite against the host\n"
        "reference. It exits 0 only if some cases passed and none failed. --device may be all.",
        "--device vulkan --quick --json run.json --reproduce failures",
        {{"list", NULL, "print the names of the cases, and run none", &flags->list},
         {"quick", NULL, "take about one case in eleven", &flags->quick},
         {"include", "GLOB,...", "only names that match; may be repeated", &flags->include,
          .accumulates = true},
         {"exclude", "GLOB,...", "no names that match; may be repeated", &flags->exclude,
          .accumulates = true},
         {"shard", "I/N", "part I of N of the cases, counted from 1", &flags->shard},
         {"seed", "N", "draw other inputs for the built-in cases (0)", &flags->seed},
         {"repeat", "N", "run each case so many times, to catch races (1)", &flags->repeat},
         {"soak", "SECONDS", "keep drawing new inputs for so long", &flags->soak},
         {"timeout", "SECONDS", "a run that takes longer is a hang (120)", &flags->timeout},
         {"variant", "NAME", "force this algorithm, and skip cases that it does not fit",
          &flags->variant},
         {"max-group-size", "N", "keep groups within this size", &flags->max_group_size},
         {"probes", NULL, "print what the driver does with loops, rounding and so on",
          &flags->probes},
         {"json", "FILE", "write a report as the results come", &flags->json},
         {"junit", "FILE", "write JUnit XML at the end", &flags->junit},
         {"baseline", "FILE", "known failures: they are skipped, and fail if they pass",
          &flags->baseline},
         {"write-baseline", "FILE", "list this run's failures there", &flags->write_baseline},
         {"reproduce", "DIR", "shrink the first 10 failures to case files and C files there",
          &flags->reproduce},
         {"export", "FILE.c", "write the one selected case as plain C, and run nothing",
          &flags->export},
         {"deqp-case", "GLOB", "as --include, and print as dEQP does", &flags->deqp_case},
         {"deqp-caselist-file", "FILE", "run the built-in cases named there, likewise",
          &flags->deqp_caselist},
         {"deqp-log-filename", "FILE", "write a dEQP log, likewise", &flags->deqp_log}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, drop_ignored(argc, argv), argv);
    if (selects_all(&arguments.device) &&
        (flags->baseline || flags->write_baseline || flags->export))
        usage_error("check", "a baseline or an export is for one device, and not for all");
    if (arguments.operand_count > 0 && (flags->soak || flags->deqp_caselist))
        usage_error("check", "--soak and --deqp-caselist-file are for the built-in suite");
    if (flags->deqp_case && flags->include)
        usage_error("check", "give --deqp-case or --include, but not both");
    tamis_op op = 1;
    while (flags->variant && tamis_op_name(op) && !find_variant(op, flags->variant))
        op++;
    if (!tamis_op_name(op))
        usage_error("check", "no operation has the variant \"%s\"", flags->variant);
    if (flags->reproduce && !flags->reproduce[0])
        usage_error("check", "--reproduce is empty");
    return arguments;
}

static int check_every_device(Checker *checker)
{
    json_t *listed = session_list_devices(&checker->session), *ids = json_object_get(listed, "ids");
    int status = json_array_size(ids) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "tamis: %s\n",
                ids ? "there is no device but the host" : text_in(listed, "message"));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        checker->session.device.selector = json_string_value(json_array_get(ids, i));
        int own = check_device(checker);
        status = own > status ? own : status;
    }
    json_decref(listed);
    return status;
}

static int export_one(Checker *checker, const char *path)
{
    if (checker->session.selection->count != 1)
        usage_error("check", "--export needs one case, but %zu are selected",
                    checker->session.selection->count);
    json_t *answer = session_export(&checker->session, (Trial){0, checker->seed}, path);
    json_decref(worker_stop(&checker->session.worker));
    int status = has_status(answer, "pass") ? EXIT_SUCCESS : EXIT_FAILURE;
    if (status == EXIT_SUCCESS)
        printf("saved to %s\n", path);
    else
        fprintf(stderr, "tamis: %s\n", text_in(answer, "message"));
    json_decref(answer);
    return status;
}

static bool open_files(Checker *checker, const Flags *flags, json_t *baseline, Failure *failure)
{
    if (flags->baseline && !baseline_read(flags->baseline, baseline, failure))
        return false;
    if (flags->deqp_log && !(checker->console.deqp_log = fopen(flags->deqp_log, "w")))
        return REJECT(failure, "cannot write %s: %s", flags->deqp_log, strerror(errno));
    // This finds a bad path now, and leaves no earlier run's results if this one is killed.
    if (flags->junit && !write_printed(flags->junit, print_junit, checker->runs, failure))
        return false;
    return !flags->json || report_open(&checker->report, flags->json, failure);
}

static bool close_files(Checker *checker, const Flags *flags, Failure *failure)
{
    if (checker->console.deqp_log)
        fclose(checker->console.deqp_log);
    const json_t *results = json_object_get(json_array_get(checker->runs, 0), "results");
    return report_close(&checker->report, flags->json, failure) &&
           (!flags->junit || write_printed(flags->junit, print_junit, checker->runs, failure)) &&
           (!flags->write_baseline || !results ||
            baseline_write(flags->write_baseline, results, failure));
}

static int run_checks(Checker *checker, const Flags *flags)
{
    Failure failure;
    json_t *baseline = json_object();
    checker->baseline = baseline;
    checker->runs = json_array();

    int status = EXIT_FAILURE;
    if (!open_files(checker, flags, baseline, &failure)) {
        report(&failure);
    } else {
        if (checker->session.selection->count == 0)
            fputs("tamis: no case is selected\n", stderr);
        else
            status = selects_all(&checker->session.device) ? check_every_device(checker)
                                                           : check_device(checker);
        if (!close_files(checker, flags, &failure))
            status = report(&failure);
    }
    const size_t *counts = checker->counts;
    if (status != EXIT_USAGE)
        printf("%zu passed, %zu failed, %zu skipped\n", counts[PASSED], counts[FAILED],
               counts[SKIPPED]);
    json_decref(baseline);
    json_decref(checker->runs);
    return status == EXIT_SUCCESS && counts[FAILED] > 0 ? EXIT_FAILURE : status;
}

int check_command(int argc, char **argv)
{
    enum { WEEK = 7 * 24 * 3600 };
    Flags flags = {0};
    const Arguments arguments = parse_flags(&flags, argc, argv);
    const Filter filter = parse_filter(&flags);
    bool speaks_deqp = flags.deqp_case || flags.deqp_caselist || flags.deqp_log;
    Selection selection;
    Checker checker = {
        .session = {arguments.device, flags.variant,
                    (uint32_t)parse_whole("check", "max-group-size", flags.max_group_size, 0, 1,
                                          UINT32_MAX),
                    (int)parse_whole("check", "repeat", flags.repeat, 1, 1, INT_MAX), &selection},
        .console = {speaks_deqp, NULL, !speaks_deqp && isatty(STDERR_FILENO)},
        .seed = parse_whole("check", "seed", flags.seed,
                            flags.soak ? (uint64_t)time(NULL) * 1000 : 0, 0, UINT64_MAX),
        .soak_seconds = (int)parse_whole("check", "soak", flags.soak, 0, 1, INT_MAX),
        .shows_probes = flags.probes != NULL,
        .reproducers = flags.reproduce,
    };
    session_init(&checker.session,
                 (int)parse_whole("check", "timeout", flags.timeout, 120, 1, WEEK));

    CaseList files = case_list_open(&arguments);
    Failure failure;
    int status;
    if (!select_cases(&files, &filter, &selection, &failure)) {
        status = report(&failure);
    } else if (flags.list) {
        for (size_t i = 0; i < selection.count; i++)
            puts(selection.entries[i].name);
        status = selection.count > 0 || REJECT(&failure, "no case is selected") ? EXIT_SUCCESS
                                                                                : report(&failure);
    } else {
        status = flags.export ? export_one(&checker, flags.export) : run_checks(&checker, &flags);
    }
    selection_free(&selection);
    case_list_close(&files);
    free((char *)flags.include);
    free((char *)flags.exclude);
    return status;
}
