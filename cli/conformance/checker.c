#include "cli/conformance/checker.h"

#include "cli/conformance/baseline.h"
#include "cli/conformance/reproduce.h"

#include <stdlib.h>

// A driver with one fault fails hundreds of cases, and shrinking each takes seconds.
enum { MOST_REPRODUCERS = 10 };

typedef struct {
    Checker *checker;
    const json_t *device;
    json_t *results;
    size_t passed, reproduced;
} DeviceRun;

static void add_reproducer(DeviceRun *run, Trial trial, json_t *result)
{
    Checker *checker = run->checker;
    if (!checker->reproducers || verdict_of(result) != FAILED || has_status(result, "pass") ||
        run->reproduced++ >= MOST_REPRODUCERS)
        return;
    // Each device has a folder of its own, named as its id.
    char *folder = format_text("%s/%s", checker->reproducers, text_in(run->device, "id"));
    char *colon = strrchr(folder + strlen(checker->reproducers), ':');
    if (colon)
        *colon = '-';
    json_t *reproducer = reproduce(&checker->session, trial, result, folder);
    console_show_reproducer(reproducer);
    json_object_set_new(result, "reproducer", reproducer);
    report_amend_result(&checker->report, result);
    free(folder);
}

// Takes over the answer. `trial` is NULL for what is not a case.
static void record(DeviceRun *run, const char *name, json_t *answer, const Trial *trial)
{
    Checker *checker = run->checker;
    json_t *result = json_pack("{so}", "name", text_as_json(name));
    json_object_update_new(result, answer);
    if (trial && trial->seed != 0 && !has_status(result, "pass"))
        json_object_set_new(result, "seed", json_sprintf("%" PRIu64, trial->seed));
    baseline_apply(checker->baseline, result);
    checker->counts[verdict_of(result)]++;
    run->passed += verdict_of(result) == PASSED;
    console_end_case(&checker->console, result);
    report_add_result(&checker->report, result);
    if (trial)
        add_reproducer(run, *trial, result);

    json_array_append_new(run->results, result);
}

static void record_fault(DeviceRun *run, const char *name, json_t *answer)
{
    console_begin_case(&run->checker->console, name, 0, 0);
    record(run, name, answer, NULL);
}

// A driver that dies under the probes leaves one finding, which says so.
static json_t *probe(Session *session)
{
    json_t *answer = session_probe(session),
           *probes = json_incref(json_object_get(answer, "probes"));
    if (!probes)
        probes = json_pack("[{ss, ss, sb}]", "name", "all", "finding", text_in(answer, "message"),
                           "is_fault", true);
    json_decref(answer);
    return probes;
}

static void show_probes(DeviceRun *run, const json_t *probes)
{
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const json_t *found = json_array_get(probes, i);
        char *name = format_text("probe.%s", text_in(found, "name"));
        printf("%s: %s\n", name, text_in(found, "finding"));
        if (json_is_true(json_object_get(found, "is_fault")))
            record_fault(
                run, name,
                json_pack("{ss, ss}", "status", "fail", "message", text_in(found, "finding")));
        free(name);
    }
}

// A soak goes round the cases with a new seed each time, in long strides so that a short one still
// meets every operation.
static void run_cases(DeviceRun *run)
{
    enum { PRIME_STRIDE = 1000003 };
    Checker *checker = run->checker;
    const Selection *selection = checker->session.selection;
    double start = now_ms();
    for (uint64_t turn = 0;; turn++) {
        double done = checker->soak_seconds ? (now_ms() - start) / 1e3 / checker->soak_seconds
                                            : (double)turn / (double)selection->count;
        if (done >= 1 && turn > 0)
            return;
        const Trial trial = {
            (size_t)((checker->soak_seconds ? turn * PRIME_STRIDE : turn) % selection->count),
            checker->seed + turn / selection->count};
        const char *name = selection->entries[trial.entry].name;
        console_begin_case(&checker->console, name, done, checker->counts[FAILED]);
        record(run, name, session_run(&checker->session, trial), &trial);
    }
}

// Takes over `whole`, which describes the run, and keeps it with the results.
static void end_run(DeviceRun *run, json_t *whole)
{
    report_end_run(&run->checker->report);
    json_object_set_new(whole, "results", run->results);
    json_array_append_new(run->checker->runs, whole);
}

static int run_on(Checker *checker, json_t *described)
{
    Session *session = &checker->session;
    DeviceRun run = {checker, json_object_get(described, "device"), json_array()};
    printf("device %s: %s (%s)\n", text_in(run.device, "id"), text_in(run.device, "name"),
           text_in(run.device, "driver"));
    json_t *probes = checker->shows_probes || checker->report.file ? probe(session) : NULL;
    json_t *whole = json_pack("{ss, sO, sO, so, ss?, so*}", "tamis", tamis_version(), "device",
                              run.device, "limits", json_object_get(described, "limits"), "seed",
                              json_sprintf("%" PRIu64, checker->seed), "variant", session->variant,
                              "probes", probes);
    report_begin_run(&checker->report, whole);
    if (checker->shows_probes)
        show_probes(&run, probes);

    run_cases(&run);
    json_t *ending = worker_stop(&session->worker);
    if (ending)
        record_fault(&run, "device.close", ending);
    end_run(&run, whole);
    return run.passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

// All that is known of such a device is how it was asked for.
static void record_unopened(Checker *checker, const char *selector, json_t *answer)
{
    json_t *whole = json_pack("{ss, s{so, so}}", "tamis", tamis_version(), "device", "id",
                              text_as_json(selector), "name", text_as_json(selector));
    DeviceRun run = {checker, json_object_get(whole, "device"), json_array()};
    report_begin_run(&checker->report, whole);
    record_fault(&run, "device.open", json_incref(answer));
    end_run(&run, whole);
}

int check_device(Checker *checker)
{
    Session *session = &checker->session;
    const char *selector = session->device.selector;
    json_t *described = session_describe(session);
    bool is_by_chance = !selector || strcmp(selector, "auto") == 0;
    int status = has_status(described, "invalid") ? EXIT_USAGE : EXIT_FAILURE;
    if (!has_status(described, "pass"))
        fprintf(stderr, "tamis: %s\n", text_in(described, "message"));
    else if (is_by_chance && !session->selection->entries[0].file &&
             strcmp(text_in(json_object_get(described, "device"), "type"), "host") == 0)
        fputs("tamis: auto finds only the host, which the suite would compare with itself: name a "
              "--device\n",
              stderr);
    else
        status = run_on(checker, described);
    if (!has_status(described, "pass") && status != EXIT_USAGE)
        record_unopened(checker, selector ? selector : "auto", described);
    json_decref(worker_stop(&session->worker));
    json_decref(described);
    return status;
}
