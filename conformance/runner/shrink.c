#include "conformance/runner/shrink.h"

#include "conformance/runner/steps.h"

#include <stdlib.h>

enum { MOST_SECONDS = 60 };

// Keeps the trial's steps as the result's if it fails as the result does.
static bool still_fails(Session *session, Trial trial, json_t **result)
{
    if (worker_is_out_of_time(&session->worker))
        return false;
    json_t *again = session_run(session, trial);
    // A run that the deadline cut short would pass for a hang.
    bool fails =
        has_status(again, text_in(*result, "status")) && !worker_is_out_of_time(&session->worker);
    if (fails) {
        json_object_set_new(again, "steps", json_deep_copy(trial.steps));
        json_object_update(*result, again);
    }
    json_decref(again);
    return fails;
}

json_t *shrink(Session *session, Trial trial, json_t *result)
{
    Case current;
    Failure failure;
    json_t *steps = json_array();
    trial.steps = steps;
    bool shrinks =
        load_entry(&session->selection->entries[trial.entry], trial.seed, &current, &failure) &&
        still_fails(session, trial, &result);
    int count;
    Step *all = list_steps(current.op, &count);
    for (double end = now_ms() + 1e3 * MOST_SECONDS; shrinks;) {
        shrinks = false;
        for (int i = 0; i < count && now_ms() < end && !worker_is_out_of_time(&session->worker);
             i++) {
            if (!may_apply(&current, all[i]))
                continue;
            json_array_append_new(steps, step_as_json(all[i]));
            if (still_fails(session, trial, &result)) {
                apply_step(all[i--], &current); // and try it again
                shrinks = true;
            } else {
                json_array_remove(steps, json_array_size(steps) - 1);
            }
        }
    }
    free(all);
    json_decref(steps);
    case_free(&current);
    return result;
}
