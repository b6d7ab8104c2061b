#include "cli/conformance/session.h"

#include "cli/cases/files.h"
#include "cli/cases/judge.h"
#include "cli/commands.h"
#include "cli/conformance/internals.h"
#include "cli/conformance/shrink.h"

#include <stdlib.h>

const char *text_in(const json_t *answer, const char *key)
{
    const char *text = json_string_value(json_object_get(answer, key));
    return text ? text : "";
}

bool has_status(const json_t *answer, const char *status)
{
    return strcmp(text_in(answer, "status"), status) == 0;
}

// ---- In the child ----

static json_t *answer_with(const char *status, const Failure *why)
{
    return json_pack("{ss, so*}", "status", status, "message",
                     why ? text_as_json(why->text) : NULL);
}

static json_t *list_devices(void)
{
    tamis_device_list *list;
    Failure failure;
    if (!succeeded(tamis_device_list_create(&list), &failure))
        return answer_with("fail", &failure);
    json_t *ids = json_array();
    for (size_t i = 0; tamis_device_list_get(list, i); i++) {
        if (tamis_device_list_get(list, i)->type != TAMIS_DEVICE_HOST)
            json_array_append_new(ids, json_string(tamis_device_list_get(list, i)->id));
    }
    tamis_device_list_destroy(list);
    return json_pack("{ss, so}", "status", "pass", "ids", ids);
}

static void announce_variant(const Session *session, const Target *target, const Case *c)
{
    tamis_plan *plan = NULL;
    worker_begin_step(&session->worker, NULL);
    if (plan_case(target, c, &plan, &(Failure){0}))
        worker_announce(&session->worker, tamis_plan_get_info(plan)->variant);
    tamis_plan_destroy(plan);
}

static json_t *run_case(const Session *session, const Target *target, Case *c)
{

    Verdict verdict = PASSED;
    Failure why;
    Outcome outcome = {0};
    if (target->variant && tamis_op_name(c->op) && !find_variant(c->op, target->variant)) {
        set_failure(&why, TAMIS_UNSUPPORTED, "%s has no such variant", tamis_op_name(c->op));
        return answer_with("skip", &why);
    }
    announce_variant(session, target, c);
    int run = 0;

    for (; run < session->repeats && verdict == PASSED; run++) {
        worker_begin_step(&session->worker, NULL);
        execute(target, c, &outcome);
        worker_begin_step(&session->worker, "the host reference");
        verdict = judge(c, &outcome, &why);
        outcome_free(&outcome);
    }
    if (verdict == FAILED && session->repeats > 1)
        set_failure(&why, why.status, "%s, in run %d of %d", why.text, run, session->repeats);
    json_t *answer = verdict == PASSED
                         ? answer_with("pass", NULL)
                         : answer_with(verdict == SKIPPED                            ? "skip"
                                       : outcome.failure.status == TAMIS_DEVICE_LOST ? "lost"
                                                                                     : "fail",
                                       &why);
    if (outcome.variant)
        json_object_update_new(answer,
                               json_pack("{ss, sf}", "variant", outcome.variant, "ms", outcome.ms));
    return answer;
}

static json_t *serve_export(const Session *session, const Target *target, Case *c,
                            const char *encoded_path)
{
    Failure failure;
    char *source = export_case(&session->worker, target, c, &failure);
    if (!source)
        return answer_with("fail", &failure);
    char *path = format_text("%s", encoded_path);
    percent_decode(path);
    bool written = write_whole_file(path, source, strlen(source), "", 0, &failure);
    free(path);
    free(source);
    return written ? answer_with("pass", NULL) : answer_with("unwritten", &failure);
}

static json_t *serve_trial(const Session *session, const json_t *request)
{
    const Entry *entry =
        &session->selection->entries[json_integer_value(json_object_get(request, "entry"))];
    Target target = session->target;
    target.variant =
        text_in(request, "variant")[0] ? text_in(request, "variant") : session->variant;
    Case c;
    Failure failure;
    worker_begin_step(&session->worker, "making the case");
    bool is_ready = load_entry(entry, strtoull(text_in(request, "seed"), NULL, 10), &c, &failure);
    bool is_valid = is_ready && apply_steps(json_object_get(request, "steps"), &c);
    json_t *answer;
    if (!is_valid)
        answer = is_ready ? answer_with("skip", NULL) : answer_with("fail", &failure);
    else if (!text_in(request, "path")[0])
        answer = run_case(session, &target, &c);
    else
        answer = serve_export(session, &target, &c, text_in(request, "path"));
    if (tamis_op_name(c.op))
        json_object_set_new(answer, "op", json_string(tamis_op_name(c.op)));
    case_free(&c);
    return answer;
}

static json_t *serve(Worker *worker, void *state, const json_t *request)
{
    Session *session = state;
    Target *target = &session->target;
    const char *wish = text_in(request, "wish");
    Failure failure;
    (void)worker;
    if (!request) {
        target_close(target);
        return NULL;
    }
    if (strcmp(wish, "list") == 0)
        return list_devices();
    if (!target->device && !target_open(target, &session->device, &failure))
        return answer_with(failure.status == TAMIS_INVALID ? "invalid" : "lost", &failure);
    target->guarded = true;
    target->max_group_size = session->max_group_size;
    if (strcmp(wish, "describe") == 0)
        return json_pack("{ss, so, so}", "status", "pass", "device",
                         device_as_json(tamis_device_get_info(target->device)), "limits",
                         limits_as_json(target->device));
    if (strcmp(wish, "probe") == 0)
        return json_pack("{ss, so}", "status", "pass", "probes", run_probes(target));
    return serve_trial(session, request);
}

// ---- In the parent ----

void session_init(Session *session, int timeout_seconds)
{
    session->device.flags |= TAMIS_DEVICE_CHECK_SCRATCH;
    session->device.log = worker_log;
    session->device.log_user = &session->worker;
    session->worker =
        (Worker){.serve = serve, .state = session, .timeout_seconds = timeout_seconds};
}

// A lost device is of no more use, so the next request gets a new process.
static json_t *ask(Session *session, json_t *request)
{
    json_t *answer = worker_ask(&session->worker, request);
    if (has_status(answer, "lost"))
        json_decref(worker_stop(&session->worker));
    return answer;
}

json_t *session_list_devices(Session *session)
{
    json_t *answer = ask(session, json_pack("{ss}", "wish", "list"));
    json_decref(worker_stop(&session->worker));
    return answer;
}

json_t *session_describe(Session *session)
{
    return ask(session, json_pack("{ss}", "wish", "describe"));
}

json_t *session_probe(Session *session)
{
    return ask(session, json_pack("{ss}", "wish", "probe"));
}

json_t *session_export(Session *session, Trial trial, const char *path)
{
    char *encoded = path ? percent_encoded(path) : NULL; // a path need not be UTF-8, as JSON must
    json_t *file = json_string(encoded);
    free(encoded);
    return ask(session,
               json_pack("{sI, so, so*, ss*, so*}", "entry", (json_int_t)trial.entry, "seed",
                         json_sprintf("%" PRIu64, trial.seed), "steps", json_deep_copy(trial.steps),
                         "variant", trial.variant, "path", file));
}

json_t *session_run(Session *session, Trial trial)
{
    return session_export(session, trial, NULL);
}
