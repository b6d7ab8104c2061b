#include "conformance/runner/worker.h"

#include "cases/execute.h"
#include "cases/io/system.h"
#include "conformance/runner/process.h"
#include "cases/io/warnings.h"

#include <stdlib.h>
#include <string.h>

enum { GRACE_SECONDS = 3, LONGEST_MESSAGE = 1 << 24 }; // a driver may write anywhere in the child

struct Child {
    Process *process;
    int requests;
    uv_loop_t loop;
    uv_pipe_t answers;
    uv_timer_t timer;
    char chunk[1 << 16];
    Draft heard; // and not yet taken
    bool has_hung_up;
};

static void require_start(int code)
{
    if (code == 0)
        return;
    fprintf(stderr, "tamis: cannot start a process: %s\n", error_text(code));
    exit(EXIT_FAILURE);
}

static void offer_chunk(uv_handle_t *answers, size_t wanted, uv_buf_t *chunk)
{
    Child *child = answers->data;
    (void)wanted;
    *chunk = uv_buf_init(child->chunk, sizeof child->chunk);
}

static void hear_chunk(uv_stream_t *answers, ssize_t count, const uv_buf_t *chunk)
{
    Child *child = answers->data;
    if (count < 0 || child->heard.size > LONGEST_MESSAGE)
        child->has_hung_up = true;
    else
        draft_add_bytes(&child->heard, chunk->base, (size_t)count);
}

static Child *start(void)
{
    int requests[2], answers[2];
    Process *process;
    require_start(uv_pipe(requests, 0, 0));
    require_start(uv_pipe(answers, UV_NONBLOCK_PIPE, 0));
    require_start(process_start(requests, answers, &process));
    FILE_CALL(close, requests[READ_END]);
    FILE_CALL(close, answers[WRITE_END]);

    Child *child = allocate(sizeof *child);
    child->process = process;
    child->requests = requests[WRITE_END];
    child->answers.data = child;
    draft_add(&child->heard, "");
    require_start(uv_loop_init(&child->loop));
    require_start(uv_timer_init(&child->loop, &child->timer));
    require_start(uv_pipe_init(&child->loop, &child->answers, false));
    require_start(uv_pipe_open(&child->answers, answers[READ_END]));
    require_start(uv_read_start((uv_stream_t *)&child->answers, offer_chunk, hear_chunk));
    return child;
}

static void free_child(Child *child)
{
    process_free(child->process);
    FILE_CALL(close, child->requests);
    uv_close((uv_handle_t *)&child->answers, NULL);
    uv_close((uv_handle_t *)&child->timer, NULL);
    uv_run(&child->loop, UV_RUN_DEFAULT);
    uv_loop_close(&child->loop);
    free(child->heard.text);
    free(child);
}

static void wake(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

// NULL if the child hangs up, or is silent until then.
static json_t *receive_message(Child *child, double end_ms, bool *timed_out)
{
    Draft *heard = &child->heard;
    const char *end;
    while (!(end = memchr(heard->text, '\n', heard->size))) {
        if (child->has_hung_up || *timed_out)
            return NULL;
        size_t before = heard->size;
        uv_update_time(&child->loop);
        uv_timer_start(&child->timer, wake, (uint64_t)ceil(fmax(end_ms - now_ms(), 0)), 0);
        uv_run(&child->loop, UV_RUN_ONCE);
        *timed_out = heard->size == before && !child->has_hung_up && now_ms() >= end_ms;
    }
    size_t length = (size_t)(end + 1 - heard->text);
    json_t *message = json_loadb(heard->text, length, 0, NULL);
    heard->size -= length;
    memmove(heard->text, end + 1, heard->size);
    return message;
}

bool worker_is_out_of_time(const Worker *worker)
{
    return worker->deadline_ms > 0 && now_ms() >= worker->deadline_ms;
}

// When a step that starts now must end.
static double end_of_step(const Worker *worker)
{
    double end = now_ms() + 1e3 * worker->timeout_seconds;
    return worker->deadline_ms > 0 ? fmin(end, worker->deadline_ms) : end;
}

// What the parent has heard since its request.
typedef struct {
    json_t *notices; // the latest text of each kind
    double end_ms;
    bool timed_out;
} Wait;

// NULL if the child ends or falls silent first.
static json_t *await_answer(const Worker *worker, Wait *wait)
{
    for (;;) {
        json_t *message = receive_message(worker->child, wait->end_ms, &wait->timed_out);
        if (!message || has_type(message, "answer")) {
            json_object_del(message, "type");
            return message;
        }
        if (has_type(message, "warning"))
            show_warning(text_in(message, "text"));
        if (has_type(message, "step"))
            wait->end_ms = end_of_step(worker);
        json_object_set(wait->notices, text_in(message, "type"), json_object_get(message, "text"));
        json_decref(message);
    }
}

static bool has_ended_by(Process *process, double end_ms, Ending *ending)
{
    enum { PAUSE_MS = 2 };
    while (!process_has_ended(process, ending)) {
        if (now_ms() >= end_ms)
            return false;
        uv_sleep(PAUSE_MS);
    }
    return true;
}

static json_t *describe_hang(const Worker *worker, const Wait *wait)
{
    const char *whose = json_string_value(json_object_get(wait->notices, "step"));
    char *message = format_text("hang: no answer in %d s", worker->timeout_seconds);
    bool is_ours = whose && whose[0];
    if (is_ours)
        append_text(&message, ", from %s", whose);
    json_t *hang = json_pack("{ss, ss, ss*}", "status", "hang", "message", message, "step",
                             is_ours ? whose : NULL);
    free(message);
    return hang;
}

// NULL for a clean exit. A child that is stuck in the kernel is left behind.
static json_t *reap(Worker *worker, const Wait *wait, const char *status_of_error)
{
    Process *process = worker->child->process;
    Ending ending = {0};
    bool has_ended = has_ended_by(process, wait->timed_out ? 0 : wait->end_ms, &ending);
    process_kill(process);
    if (!has_ended)
        has_ended_by(process, now_ms() + 1e3 * GRACE_SECONDS, &ending);
    free_child(worker->child);
    worker->child = NULL;
    if (!has_ended)
        return describe_hang(worker, wait);
    if (ending.crash[0])
        return json_pack("{ss, so}", "status", "crash", "message",
                         json_sprintf("crash: %s", ending.crash));
    if (ending.status == EXIT_SUCCESS)
        return NULL;
    return json_pack(
        "{ss, so}", "status", status_of_error, "message",
        json_sprintf("%s: the process exited with %d", status_of_error, (int)ending.status));
}

json_t *worker_ask(Worker *worker, const char *type, json_t *request)
{
    if (!worker->child)
        worker->child = start();
    send_message(worker->child->requests, type, request);
    Wait wait = {.notices = json_object(), .end_ms = end_of_step(worker)};
    json_t *answer = await_answer(worker, &wait);
    if (!answer)
        answer = reap(worker, &wait, "crash");
    if (!answer)
        answer = json_pack("{ss, ss}", "status", "crash", "message", "crash: the process exited");
    json_object_update_missing_new(
        answer, json_pack("{sO*}", "variant", json_object_get(wait.notices, "variant")));
    json_decref(wait.notices);
    return answer;
}

json_t *worker_stop(Worker *worker)
{
    if (!worker->child)
        return NULL;
    send_message(worker->child->requests, "stop", json_object());
    Wait wait = {.notices = json_object(), .end_ms = end_of_step(worker)};
    json_t *farewell = await_answer(worker, &wait);
    json_t *ending = reap(worker, &wait, farewell ? "fail" : "crash");
    json_decref(farewell);
    json_decref(wait.notices);
    return ending;
}
