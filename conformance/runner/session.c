#include "conformance/runner/session.h"

#include "cases/io/paths.h"

// A lost device is of no more use, so the next request gets a new process.
static json_t *ask(Session *session, const char *type, json_t *request)
{
    const tamis_device_desc *device = &session->device;
    json_object_set_new(request, "device",
                        json_pack("{sI, so*, so*, so*}", "flags", (json_int_t)device->flags,
                                  "selector", bytes_as_json(device->selector), "cache",
                                  bytes_as_json(device->cache_folder), "tuning",
                                  bytes_as_json(device->tuning_file)));
    json_t *answer = worker_ask(&session->worker, type, request);
    if (has_status(answer, "lost"))
        json_decref(worker_stop(&session->worker));
    return answer;
}

json_t *session_list_devices(Session *session)
{
    json_t *answer = ask(session, "list", json_object());
    json_decref(worker_stop(&session->worker));
    return answer;
}

json_t *session_describe(Session *session)
{
    return ask(session, "describe", json_object());
}

json_t *session_probe(Session *session)
{
    return ask(session, "probe", json_object());
}

// A case of a file goes whole, since a pipe cannot be read twice.
static json_t *describe_trial(const Session *session, Trial trial)
{
    const Entry *entry = &session->selection->entries[trial.entry];
    json_t *request =
        json_pack("{so, so, so*, ss*, sI, si}", "name", bytes_as_json(entry->name), "seed",
                  json_sprintf("%" PRIu64, trial.seed), "steps", json_deep_copy(trial.steps),
                  "variant", trial.variant ? trial.variant : session->variant, "max_group_size",
                  (json_int_t)session->max_group_size, "repeats", session->repeats);
    if (entry->file)
        json_object_update_new(
            request, json_pack("{so, s[O]}", "file", bytes_as_json(entry->file->path), "cases",
                               json_array_get(entry->file->cases, entry->index)));
    return request;
}

json_t *session_run(Session *session, Trial trial)
{
    return ask(session, "run", describe_trial(session, trial));
}

json_t *session_export(Session *session, Trial trial, const char *path)
{
    Failure failure;
    if (!require_no_input(path, &failure))
        return json_pack("{ss, so}", "status", "unwritten", "message", text_as_json(failure.text));
    json_t *request = describe_trial(session, trial);
    json_object_set_new(request, "path", bytes_as_json(path));
    return ask(session, "export", request);
}
