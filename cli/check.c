#include "cli/commands.h"

#include "cli/case_list.h"
#include "cli/cases/judge.h"
#include "cli/suite/suite.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    size_t counts[SKIPPED + 1];
    CaseList list;
} Tally;

static void record(Tally *tally, const Case *c, Verdict verdict, const Failure *why)
{
    tally->counts[verdict]++;
    if (verdict != PASSED)
        case_list_print(&tally->list, c, stdout, verdict == FAILED ? "FAIL" : "SKIP", why->text);
}

static void check_files(const Target *target, Tally *tally)
{
    for (Case c; case_list_next(&tally->list, &c); case_free(&c)) {
        Failure why;
        bool is_readable = case_list_read_expectation(&tally->list, &c, &why);
        record(tally, &c, is_readable ? check_case(target, &c, &why) : FAILED, &why);
    }
}

static void check_suite(const Target *target, uint64_t seed, Tally *tally)
{
    for (int i = 0; op_syntax_at(i); i++) {
        for (int number = 0; number < SUITE_CASES_PER_OP; number++) {
            Case c;
            Failure why;
            suite_case(op_syntax_at(i)->op, number, seed, &c);
            record(tally, &c, check_case(target, &c, &why), &why);
            case_free(&c);
        }
    }
}

static uint64_t parse_seed(const char *text)
{
    char *end;
    errno = 0;
    uint64_t seed = strtoull(text, &end, 10);
    if (end == text || *end || errno || text[0] == '-')
        usage_error("check", "--seed is \"%s\", but must be a whole number", text);
    return seed;
}

int check_command(int argc, char **argv)
{
    const char *seed_text = "0";
    const Usage usage = {
        "check",
        "[CASES.json...]",
        0,
        INT_MAX,
        "Judges a device on case files or, with none, on the built-in suite against the host\n"
        "reference. It exits 0 only if some cases ran and none failed.",
        "--device vulkan --limits minimum",
        {{"seed", "N", "draws other built-in cases (0)", &seed_text}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    uint64_t seed = parse_seed(seed_text);
    Tally tally = {.list = case_list_open(&arguments)};
    Target target = open_target(&arguments);
    target.guarded = true;
    const tamis_device_info *info = tamis_device_get_info(target.device);
    printf("device %s: %s (%s)\n", info->id, info->name, info->driver);
    fflush(stdout);

    if (arguments.operand_count > 0)
        check_files(&target, &tally);
    else
        check_suite(&target, seed, &tally);
    target_close(&target);
    case_list_close(&tally.list);
    printf("%zu passed, %zu failed, %zu skipped\n", tally.counts[PASSED], tally.counts[FAILED],
           tally.counts[SKIPPED]);
    return tally.counts[PASSED] > 0 && tally.counts[FAILED] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
