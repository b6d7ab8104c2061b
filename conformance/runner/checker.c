#include "conformance/runner/checker.h"

#include "cases/io/warnings.h"
#include "conformance/report/baseline.h"
#include "conformance/report/deqp.h"
#include "conformance/runner/reproduce.h"

#include <stdlib.h>

// A driver with one fault fails hundreds of cases, and shrinking each takes seconds.
enum { MOST_REPRODUCERS = 10 };

typedef struct {
    Checker *checker;
    const json_t *described; // see session_describe()
    const char *reproducers; // this device's folder, or NULL
    json_t *results;
    size_t passed, reproduced;
} DeviceRun;

// deqp-runner times the silence between lines, so there the timeout is for all that fills one.
static void restart_deadline(Checker *checker)
{
    Worker *worker = &checker->session.worker;
    if (checker->console.speaks_deqp)
        worker->deadline_ms = now_ms() + 1e3 * worker->timeout_seconds;
}

// Whether this is only deqp-runner's question about the driver.
static bool is_inquiry(const Checker *checker)
{
    return checker->session.selection->info_count == checker->session.selection->count;
}

static void add_reproducer(DeviceRun *run, Trial trial, json_t *result)
{
    Checker *checker = run->checker;
    // A hang that is not the driver's could stop this process too, which has no clock.
    if (!run->reproducers || json_object_get(result, "step") || verdict_of(result) != FAILED ||
        has_status(result, "pass") || run->reproduced++ >= MOST_REPRODUCERS)
        return;
    json_t *reproducer = reproduce(&checker->session, trial, result, run->reproducers);
    console_show_reproducer(reproducer);
    if (json_object_get(reproducer, "unwritten"))
        checker->has_unwritten_file = true;
    json_object_set_new(result, "reproducer", reproducer);
    report_amend_result(&checker->report, result);
}

static void add_to_log(GrowingFile *log, const json_t *result)
{
    if (!log->path)
        return;
    char *entry = deqp_log_entry(result);
    growing_file_append(log, entry, "");
    free(entry);
}

static json_t *add_result(DeviceRun *run, const char *name, json_t *answer, const Trial *trial)
{
    Checker *checker = run->checker;
    json_t *result = json_pack("{so}", "name", text_as_json(name));
    json_object_update_new(result, answer);
    if (trial && trial->seed != 0 && !has_status(result, "pass"))
        json_object_set_new(result, "seed", json_sprintf("%" PRIu64, trial->seed));
    baseline_apply(checker->baseline, result);
    checker->counts[verdict_of(result)]++;
    run->passed += verdict_of(result) == PASSED;
    report_add_result(&checker->report, result);
    json_array_append_new(run->results, result);
    return result;
}

// Takes over the answer. `trial` is NULL for what did not run as a case.
static void record(DeviceRun *run, const char *name, json_t *answer, const Trial *trial)
{
    Checker *checker = run->checker;
    json_t *result = add_result(run, name, answer, trial);
    // People should not wait for the shrinking. The runner must, to find the reproducer in the log.
    if (!checker->console.speaks_deqp)
        console_end_case(&checker->console, result);
    if (trial)
        add_reproducer(run, *trial, result);
    add_to_log(&checker->deqp_log, result);
    if (checker->console.speaks_deqp)
        console_end_case(&checker->console, result);
    restart_deadline(checker);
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
        console_say("%s: %s", name, text_in(found, "finding"));
        if (json_is_true(json_object_get(found, "is_fault")))
            record_fault(
                run, name,
                json_pack("{ss, ss}", "status", "fail", "message", text_in(found, "finding")));
        free(name);
    }
}

static void run_case(DeviceRun *run, Trial trial, double done)
{
    Checker *checker = run->checker;
    const Entry *entry = &checker->session.selection->entries[trial.entry];
    console_begin_case(&checker->console, entry->name, done, checker->counts[FAILED]);
    restart_deadline(checker);
    if (!entry->file && is_info_case(entry->name))
        record(run, entry->name, answer_info_case(entry->name, run->described), NULL);
    else if (!has_status(run->described, "pass"))
        record(
            run, entry->name,
            json_pack("{ss, ss}", "status", "fail", "message", text_in(run->described, "message")),
            NULL);
    else
        record(run, entry->name, session_run(&checker->session, trial), &trial);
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
        run_case(run, trial, done);
    }
}

// Takes over `whole`, which describes the run, and keeps it with the results.
static void begin_run(DeviceRun *run, json_t *whole)
{
    Checker *checker = run->checker;
    if (checker->label)
        json_object_set_new(whole, "label", text_as_json(checker->label));
    report_begin_run(&checker->report, whole, has_status(run->described, "pass"));
    growing_file_publish(&checker->deqp_log, "");
    run->results = json_array();
    json_object_set_new(whole, "results", run->results);
    json_array_append_new(checker->runs, whole);
}

static void close_device(DeviceRun *run)
{
    Checker *checker = run->checker;
    json_t *ending = worker_stop(&checker->session.worker);
    if (!ending || is_inquiry(checker))
        json_decref(ending);
    else if (checker->console.speaks_deqp && has_status(ending, "fail"))
        add_result(run, "device.close", ending, NULL); // the runner finds a leak on standard error
    else
        record_fault(run, "device.close", ending);
}

static CheckStatus run_on(Checker *checker, const json_t *described, const char *reproducers)
{
    Session *session = &checker->session;
    DeviceRun run = {.checker = checker, .described = described, .reproducers = reproducers};
    json_t *device = json_object_get(described, "device");
    checker->has_opened_device = true;
    console_say("device %s: %s (%s)", text_in(device, "id"), text_in(device, "name"),
                text_in(device, "driver"));
    restart_deadline(checker);
    json_t *probes = checker->shows_probes || checker->report.file.path ? probe(session) : NULL;
    begin_run(&run, json_pack("{ss, sO, sO, so, ss?, so*}", "tamis", tamis_version(), "device",
                              device, "limits", json_object_get(described, "limits"), "seed",
                              json_sprintf("%" PRIu64, checker->seed), "variant", session->variant,
                              "probes", probes));
    if (checker->shows_probes)
        show_probes(&run, probes);
    run_cases(&run);
    close_device(&run);
    report_end_run(&checker->report);
    return run.passed > 0 ? CHECK_RAN : CHECK_FAILED;
}

// Each device has a folder of its own for reproducers, named as its id.
static CheckStatus claim_and_run_on(Checker *checker, const json_t *described)
{
    if (!checker->reproducers)
        return run_on(checker, described, NULL);
    char *folder = format_text("%s/%s", checker->reproducers,
                               text_in(json_object_get(described, "device"), "id"));
    char *colon = strrchr(folder + strlen(checker->reproducers), ':');
    if (colon)
        *colon = '-';
    Failure failure;
    CheckStatus status = CHECK_FAILED;
    if (claim_reproducers(checker->session.selection, folder, &failure))
        status = run_on(checker, described, folder);
    else
        report(&failure);
    free(folder);
    return status;
}

// All that is known of such a device is how it was asked for. deqp-runner knows only the cases that
// it listed, so there each of them gets the reason.
static CheckStatus record_unopened(Checker *checker, json_t *answer)
{
    const char *selector =
        checker->session.device.selector ? checker->session.device.selector : "auto";
    DeviceRun run = {.checker = checker, .described = answer};
    begin_run(&run, json_pack("{ss, s{so, so}}", "tamis", tamis_version(), "device", "id",
                              text_as_json(selector), "name", text_as_json(selector)));
    if (checker->console.speaks_deqp) {
        for (size_t i = 0; i < checker->session.selection->count; i++)
            run_case(&run, (Trial){.entry = i}, 0);
    } else {
        record_fault(&run, "device.open", json_incref(answer));
    }
    report_end_run(&checker->report);
    return is_inquiry(checker) ? CHECK_RAN : CHECK_FAILED;
}

static CheckStatus refuse(Checker *checker, const char *reason)
{
    print_line(stderr, "tamis: %s", reason);
    if (!checker->console.speaks_deqp)
        return CHECK_FAILED;
    json_t *answer = json_pack("{ss, ss}", "status", "fail", "message", reason);
    CheckStatus status = record_unopened(checker, answer);
    json_decref(answer);
    return status;
}

// The suite is for drivers, so it must not pass by default where none has loaded.
static bool has_missed_the_drivers(const Session *session, const json_t *described)
{
    const char *selector = session->device.selector;
    const char *backend = text_in(json_object_get(described, "device"), "backend");
    return (!selector || strcmp(selector, "auto") == 0) && !session->selection->entries[0].file &&
           has_status(described, "pass") && !is_driver(backend);
}

CheckStatus check_device(Checker *checker)
{
    Session *session = &checker->session;
    restart_deadline(checker);
    json_t *described = session_describe(session);
    bool has_no_gpu = has_missed_the_drivers(session, described);
    if (has_no_gpu) {
        json_decref(worker_stop(&session->worker));
        json_decref(described);
        session->device.selector = "opencl";
        described = session_describe(session);
    }
    CheckStatus status;
    if (has_no_gpu && !has_status(described, "pass")) {
        status =
            refuse(checker, "auto finds no GPU and no OpenCL driver to check: name a --device, "
                            "such as cpu");
    } else if (!has_status(described, "pass")) {
        print_line(stderr, "tamis: %s", text_in(described, "message"));
        status =
            has_status(described, "invalid") ? CHECK_INVALID : record_unopened(checker, described);
    } else {
        status = claim_and_run_on(checker, described);
    }
    json_decref(worker_stop(&session->worker));
    json_decref(described);
    return status;
}

CheckStatus check_every_device(Checker *checker)
{
    restart_deadline(checker);
    json_t *listed = session_list_devices(&checker->session), *ids = json_object_get(listed, "ids");
    CheckStatus status = CHECK_RAN;
    if (json_array_size(ids) == 0)
        status = refuse(checker, ids ? "no driver offers a device" : text_in(listed, "message"));
    else if (checker->console.speaks_deqp)
        console_say("devices: %zu", json_array_size(ids)); // ends the silence
    for (size_t i = 0; i < json_array_size(ids); i++) {
        checker->session.device.selector = json_string_value(json_array_get(ids, i));
        CheckStatus own = check_device(checker);
        status = own > status ? own : status;
    }
    json_decref(listed);
    return status;
}
