#include "cli/commands.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "conformance/runner/check_files.h"
#include "conformance/report/deqp.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const char *list, *quick, *include, *exclude, *shard, *seed, *repeat, *soak, *timeout;
    const char *variant, *max_group_size, *probes;
    const char *label, *baseline, *export;
    CheckFiles files;
    const char *deqp_case, *deqp_caselist, *deqp_device, *ignored;
} Flags;

static Filter parse_filter(const Flags *flags)
{
    Filter filter = {.include = flags->include,
                     .exclude = flags->exclude,
                     .deqp_cases = flags->deqp_case,
                     .names_path = flags->deqp_caselist,
                     .is_quick = flags->quick != NULL,
                     .shards = 1};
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

// deqp-runner and its users pass these, which tune things that dEQP has and we do not.
static void add_ignored_options(Usage *usage, Flags *flags)
{
    static const char *const names[] = {"deqp-gl-config-name",    "deqp-log-decompiled-spirv",
                                        "deqp-log-empty-loginfo", "deqp-log-flush",
                                        "deqp-log-images",        "deqp-log-shader-sources",
                                        "deqp-shadercache",       "deqp-shadercache-filename",
                                        "deqp-shadercache-ipc",   "deqp-shadercache-truncate",
                                        "deqp-surface-height",    "deqp-surface-type",
                                        "deqp-surface-width",     "deqp-visibility",
                                        "deqp-watchdog"};
    Option *next = usage->options;
    while (next->name)
        next++;
    for (int i = 0; i < COUNT_OF(names); i++)
        *next++ = (Option){.name = names[i], .argument = "VALUE", .value = &flags->ignored};
}

static bool selects_all(const tamis_device_desc *device)
{
    return device->selector && strcmp(device->selector, "all") == 0;
}

static Arguments parse_flags(Flags *flags, int argc, char **argv)
{
    Usage usage = {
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
         {"timeout", "SECONDS", "a run that takes longer is a hang (120; 40 as dEQP)",
          &flags->timeout},
         {"variant", "NAME", "force this algorithm, and skip cases that it does not fit",
          &flags->variant},
         {"max-group-size", "N", "keep groups within this size", &flags->max_group_size},
         {"probes", NULL, "print what the driver does with loops, rounding and so on",
          &flags->probes},
         {"json", "FILE", "write a report as the results come", &flags->files.json},
         {"label", "TEXT", "what tamis report calls this run", &flags->label},
         {"junit", "FILE", "write JUnit XML at the end", &flags->files.junit},
         {"baseline", "FILE", "known failures: they are skipped, and fail if they pass",
          &flags->baseline},
         {"write-baseline", "FILE", "update a baseline with the cases of this run",
          &flags->files.write_baseline},
         {"reproduce", "DIR", "shrink the first 10 failures to case files and C files there",
          &flags->files.reproduce},
         {"export", "FILE.c", "write the one selected case as plain C, and run nothing",
          &flags->export},
         {"deqp-case", "GLOB", "as --include, and print as dEQP does", &flags->deqp_case},
         {"deqp-caselist-file", "FILE", "run the built-in cases named there, likewise",
          &flags->deqp_caselist},
         {"deqp-log-filename", "FILE", "write a dEQP log, likewise", &flags->files.deqp_log},
         {"deqp-vk-device-id", "N", "the Nth Vulkan device, counted from 1", &flags->deqp_device}},
        .takes_device = true,
    };
    add_ignored_options(&usage, flags);
    return parse_arguments(&usage, argc, argv);
}

// Exits on wrong usage.
static void accept_flags(const Flags *flags, const Arguments *arguments)
{
    if (selects_all(&arguments->device) &&
        (flags->baseline || flags->files.write_baseline || flags->export))
        usage_error("check", "a baseline or an export is for one device, and not for all");
    if (arguments->operand_count > 0 && (flags->soak || flags->deqp_caselist))
        usage_error("check", "--soak and --deqp-caselist-file are for the built-in suite");
    tamis_op op = 1;
    while (flags->variant && tamis_op_name(op) && !find_variant(op, flags->variant))
        op++;
    if (!tamis_op_name(op))
        usage_error("check", "no operation has the variant \"%s\"", flags->variant);
    if (flags->files.reproduce && !flags->files.reproduce[0])
        usage_error("check", "--reproduce is empty");
}

static int list_cases(const Selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        print_line(stdout, "%s", selection->entries[i].name);
    if (selection->count == 0)
        fputs("tamis: no case is selected\n", stderr);
    return selection->count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int export_one(Checker *checker, const Flags *flags)
{
    if (checker->session.selection->count != 1)
        usage_error("check", "--export needs one case, but %zu are selected",
                    checker->session.selection->count);
    Failure failure;
    protect_input(flags->baseline);
    if (!reserve_file("--export", flags->export, &failure))
        return report(&failure);
    json_t *answer =
        session_export(&checker->session, (Trial){.seed = checker->seed}, flags->export);
    json_decref(worker_stop(&checker->session.worker));
    int status = has_status(answer, "pass") ? EXIT_SUCCESS : EXIT_FAILURE;
    if (status == EXIT_SUCCESS)
        print_line(stdout, "saved to %s", flags->export);
    else
        print_line(stderr, "tamis: %s", text_in(answer, "message"));
    json_decref(answer);
    return status;
}

static int check_and_write(Checker *checker, const CheckFiles *files)
{
    report_open(&checker->report, files->json);
    checker->deqp_log.path = files->deqp_log;
    checker->reproducers = files->reproduce;
    checker->session.device.cache_folder = files->cache;
    static const int exit_statuses[] = {
        [CHECK_RAN] = EXIT_SUCCESS, [CHECK_FAILED] = EXIT_FAILURE, [CHECK_INVALID] = EXIT_USAGE};
    CheckStatus status =
        selects_all(&checker->session.device) ? check_every_device(checker) : check_device(checker);
    return check_files_finish(files, checker) ? exit_statuses[status] : EXIT_FAILURE;
}

static int run_checks(Checker *checker, const Flags *flags)
{
    const Selection *selection = checker->session.selection;
    CheckFiles wanted = flags->files;
    // The runner's question about the driver comes with the options that are meant for its groups.
    if (selection->info_count == selection->count) {
        wanted = (CheckFiles){.deqp_log = wanted.deqp_log};
        checker->shows_probes = false;
        checker->soak_seconds = 0;
    }
    CheckFiles files = check_files_place(&wanted);
    json_t *baseline = json_object();
    checker->baseline = baseline;
    checker->runs = json_array();

    Failure failure;
    int status = EXIT_FAILURE;
    if (selection->count == 0)
        fputs("tamis: no case is selected\n", stderr);
    else if (!check_files_reserve(&files, flags->baseline, baseline, &failure))
        report(&failure);
    else
        status = check_and_write(checker, &files);
    const size_t *counts = checker->counts;
    if (status != EXIT_USAGE)
        printf("%zu passed, %zu failed, %zu skipped\n", counts[PASSED], counts[FAILED],
               counts[SKIPPED]);
    json_decref(baseline);
    json_decref(checker->runs);
    check_files_free(&files);
    return status == EXIT_SUCCESS && counts[FAILED] > 0 ? EXIT_FAILURE : status;
}

// Exits on wrong usage.
static void set_up(Checker *checker, const Flags *flags)
{
    enum { TIMEOUT_SECONDS = 120, WEEK = 7 * 24 * 3600 };
    bool speaks_deqp = flags->deqp_case || flags->deqp_caselist || flags->files.deqp_log;
    uint64_t usual_seed = flags->soak ? (uint64_t)time(NULL) * 1000 : 0;
    uint64_t usual_timeout = speaks_deqp ? DEQP_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
    checker->console =
        (Console){.speaks_deqp = speaks_deqp, .shows_bar = !speaks_deqp && is_terminal(stderr)};
    checker->label = flags->label;
    checker->seed = parse_whole("check", "seed", flags->seed, usual_seed, 0, UINT64_MAX);
    checker->soak_seconds = (int)parse_whole("check", "soak", flags->soak, 0, 1, INT_MAX);
    checker->shows_probes = flags->probes != NULL;

    Session *session = &checker->session;
    session->variant = flags->variant;
    session->max_group_size =
        (uint32_t)parse_whole("check", "max-group-size", flags->max_group_size, 0, 1, UINT32_MAX);
    session->repeats = (int)parse_whole("check", "repeat", flags->repeat, 1, 1, INT_MAX);
    session->worker.timeout_seconds =
        (int)parse_whole("check", "timeout", flags->timeout, usual_timeout, 1, WEEK);
}

int check_command(int argc, char **argv)
{
    Flags flags = {0};
    Arguments arguments = parse_flags(&flags, argc, argv);
    ShortText numbered;
    if (flags.deqp_device) {
        snprintf(numbered.text, sizeof numbered.text, "vulkan:%" PRIu64,
                 parse_whole("check", "deqp-vk-device-id", flags.deqp_device, 1, 1, INT_MAX) - 1);
        arguments.device.selector = numbered.text;
    }
    accept_flags(&flags, &arguments);
    flags.files.cache = arguments.device.cache_folder;
    Filter filter = parse_filter(&flags);
    filter.lacks_f64 = arguments.device.flags & TAMIS_DEVICE_MINIMUM_LIMITS;
    Selection selection;
    Checker checker = {.session = {.device = arguments.device, .selection = &selection}};
    set_up(&checker, &flags);

    CaseList files = open_cases(&arguments);
    protect_input(flags.deqp_caselist);
    Failure failure;
    int status;
    if (!select_cases(&files, &filter, &selection, &failure))
        status = report(&failure);
    else if (flags.list)
        status = list_cases(&selection);
    else
        status = flags.export ? export_one(&checker, &flags) : run_checks(&checker, &flags);
    selection_free(&selection);
    case_list_close(&files);
    free((char *)flags.include);
    free((char *)flags.exclude);
    return status;
}
