#include "conformance/runner/server.h"

#include "cases/io/files.h"
#include "conformance/suite/operations.h"
#include "conformance/export/export.h"
#include "conformance/runner/probes.h"
#include "conformance/runner/messages.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/steps.h"

#include <stdlib.h>

typedef struct {
    int answers;
    Target target; // which the first request that needs one opens
} Server;

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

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
        if (is_driver(tamis_device_list_get(list, i)->backend))
            json_array_append_new(ids, json_string(tamis_device_list_get(list, i)->id));
    }
    tamis_device_list_destroy(list);
    return json_pack("{ss, so}", "status", "pass", "ids", ids);
}

// The parent learns the variant first, in case the run kills this process.
static bool plan_and_announce(const Server *server, const Target *target, const Case *c,
                              tamis_plan **plan, Failure *failure)
{
    send_notice(server->answers, "step", "");
    if (!plan_case(target, c, plan, failure))
        return false;
    send_notice(server->answers, "variant", tamis_plan_get_info(*plan)->variant);
    return true;
}

static json_t *run_case(const Server *server, const Target *target, Case *c, int repeats)
{
    Verdict verdict = PASSED;
    Failure why;
    Outcome outcome = {0};
    if (target->variant && tamis_op_name(c->op) && !find_variant(c->op, target->variant)) {
        set_failure(&why, TAMIS_UNSUPPORTED, "%s has no such variant", tamis_op_name(c->op));
        return answer_with("skip", &why);
    }
    tamis_plan *plan = NULL;
    bool is_planned = plan_and_announce(server, target, c, &plan, &outcome.failure);
    int run = 0;
    for (; run < repeats && verdict == PASSED; run++) {
        send_notice(server->answers, "step", "");
        if (is_planned)
            execute_plan(target, c, plan, &outcome);
        send_notice(server->answers, "step", "the host reference");
        verdict = judge(c, &outcome, &why);
        outcome_free(&outcome);
    }
    send_notice(server->answers, "step", "");
    tamis_plan_destroy(plan);
    if (verdict == FAILED && repeats > 1)
        set_failure(&why, why.status, "%s, in run %d of %d", why.text, run, repeats);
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

static char *make_export(const Server *server, const Target *target, Case *c, Failure *failure)
{
    tamis_plan *plan = NULL;
    send_notice(server->answers, "step", "the host reference");
    if (!expect_of_reference(c, failure) || !plan_and_announce(server, target, c, &plan, failure))
        return NULL;
    send_notice(server->answers, "step", "writing the C file");
    char *source = export_case(c, plan, failure);
    tamis_plan_destroy(plan);
    return source;
}

static json_t *write_export(const Server *server, const Target *target, Case *c,
                            const json_t *request)
{
    Failure failure;
    char *source = make_export(server, target, c, &failure);
    if (!source)
        return answer_with("fail", &failure);
    char *path = bytes_in(request, "path");
    bool written = write_whole_file(path, source, strlen(source), "", 0, &failure);
    free(path);
    free(source);
    return written ? answer_with("pass", NULL) : answer_with("unwritten", &failure);
}

static bool load_case(const json_t *request, Case *c, Failure *failure)
{
    char *path = bytes_in(request, "file");
    const CaseFile file = {json_object_get(request, "cases"), path, 1};
    const Entry entry = {bytes_in(request, "name"), path ? &file : NULL};
    bool is_ready = load_entry(&entry, strtoull(text_in(request, "seed"), NULL, 10), c, failure);
    free(entry.name);
    free(path);
    return is_ready;
}

static json_t *serve_trial(const Server *server, const json_t *request)
{
    Target target = server->target;
    target.guarded = true;
    target.variant = json_string_value(json_object_get(request, "variant"));
    target.max_group_size = (uint32_t)number_in(request, "max_group_size");
    Case c;
    Failure failure;
    send_notice(server->answers, "step", "making the case");
    bool is_ready = load_case(request, &c, &failure);
    bool is_valid = is_ready && apply_steps(json_object_get(request, "steps"), &c);
    json_t *answer;
    if (!is_valid)
        answer = is_ready ? answer_with("skip", NULL) : answer_with("fail", &failure);
    else if (has_type(request, "run"))
        answer = run_case(server, &target, &c, (int)number_in(request, "repeats"));
    else
        answer = write_export(server, &target, &c, request);
    if (tamis_op_name(c.op))
        json_object_set_new(answer, "op", json_string(tamis_op_name(c.op)));
    case_free(&c);
    return answer;
}

static void pass_on_warning(void *user, int32_t level, const char *message)
{
    const Server *server = user;
    if (level == TAMIS_LOG_WARNING)
        send_notice(server->answers, "warning", message);
}

static bool open_device(Server *server, const json_t *device, Failure *failure)
{
    char *selector = bytes_in(device, "selector"), *cache = bytes_in(device, "cache"),
         *tuning = bytes_in(device, "tuning");
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc,
                   .flags = (uint32_t)number_in(device, "flags") | TAMIS_DEVICE_CHECK_SCRATCH,
                   .selector = selector, .log = pass_on_warning, .log_user = server,
                   .cache_folder = cache, .tuning_file = tuning);
    bool is_open = target_open(&server->target, &desc, failure);
    free(selector);
    free(cache);
    free(tuning);
    return is_open;
}

static json_t *serve(Server *server, const json_t *request)
{
    const Target *target = &server->target;
    Failure failure;
    if (has_type(request, "list"))
        return list_devices();
    if (!target->device && !open_device(server, json_object_get(request, "device"), &failure))
        return answer_with(failure.status == TAMIS_INVALID ? "invalid" : "lost", &failure);
    if (has_type(request, "describe"))
        return json_pack("{ss, so, so}", "status", "pass", "device",
                         device_as_json(tamis_device_get_info(target->device)), "limits",
                         limits_as_json(target->device));
    if (has_type(request, "probe"))
        return json_pack("{ss, so}", "status", "pass", "probes", run_probes(target));
    return serve_trial(server, request);
}

int serve_requests(int requests, int answers)
{
    Server server = {.answers = answers};
    FILE *stream = or_exit(fdopen(requests, "rb"));
    json_t *request;
    while ((request = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL)) &&
           !has_type(request, "stop")) {
        json_t *answer = serve(&server, request);
        fflush(stdout);
        send_message(answers, "answer", answer);
        json_decref(request);
    }
    json_decref(request);
    fclose(stream);
    target_close(&server.target);
    send_message(answers, "answer", json_object());
    return EXIT_SUCCESS;
}
