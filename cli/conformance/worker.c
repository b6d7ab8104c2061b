// A message is its length and then JSON. The child's is an answer, or a notice on the way to one:
// an object with a `notice` of "step", "variant" or "warning", and its `text`.
#include "cli/conformance/worker.h"

#include "cli/cases/execute.h"
#include "cli/warnings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOREVER = -1, GRACE_SECONDS = 3 };

static void send_bytes(int socket, const char *bytes, size_t count)
{
    for (ssize_t sent = 0; count > 0 && (sent >= 0 || errno == EINTR);) {
        sent = send(socket, bytes, count, MSG_NOSIGNAL);
        bytes += sent > 0 ? sent : 0;
        count -= sent > 0 ? (size_t)sent : 0;
    }
}

// A failure shows when the answer is awaited.
static void send_message(int socket, json_t *message)
{
    char *text = json_dumps(message, JSON_ENCODE_ANY | JSON_COMPACT);
    size_t length = text ? strlen(text) : 0;
    send_bytes(socket, (const char *)&length, sizeof length);
    send_bytes(socket, text, length);
    free(text);
    json_decref(message);
}

static bool receive_bytes(int socket, char *bytes, size_t count, int timeout_ms, bool *timed_out)
{
    while (count > 0) {
        int ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms);
        ssize_t got = ready > 0 ? recv(socket, bytes, count, 0) : ready;
        *timed_out = ready == 0;
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        bytes += got > 0 ? got : 0;
        count -= got > 0 ? (size_t)got : 0;
    }
    return true;
}

static json_t *receive_message(int socket, int timeout_ms, bool *timed_out)
{
    enum { LONGEST = 1 << 24 }; // a driver may have written anywhere in the child
    size_t length = 0;
    if (!receive_bytes(socket, (char *)&length, sizeof length, timeout_ms, timed_out) ||
        length > LONGEST)
        return NULL;
    char *text = allocate(length);
    json_t *message = receive_bytes(socket, text, length, timeout_ms, timed_out)
                          ? json_loadb(text, length, JSON_DECODE_ANY, NULL)
                          : NULL;
    free(text);
    return message;
}

static void send_notice(const Worker *worker, const char *kind, const char *text)
{
    send_message(worker->socket, json_pack("{ss, so}", "notice", kind, "text", text_as_json(text)));
}

void worker_begin_step(const Worker *worker, const char *whose)
{
    send_notice(worker, "step", whose ? whose : "");
}

void worker_announce(const Worker *worker, const char *variant)
{
    send_notice(worker, "variant", variant);
}

void worker_log(void *worker, int32_t level, const char *message)
{
    if (level == TAMIS_LOG_WARNING)
        send_notice(worker, "warning", message);
}

// The socket hangs up when the parent has gone, however it went. The child's own thread may then be
// anywhere, so another one waits for that.
static void *end_with_parent(void *user)
{
    const Worker *worker = user;
    struct pollfd hang_up = {.fd = worker->socket};
    while (poll(&hang_up, 1, FOREVER) <= 0)
        continue;
    kill(0, SIGKILL);
    return NULL;
}

// Returns the exit status.
static int serve_requests(Worker *worker)
{
    // A group of its own lets one signal end a driver's compilers too. It may still write to the
    // terminal.
    signal(SIGTTOU, SIG_IGN);
    pthread_t watcher;
    if (setpgid(0, 0) != 0 || pthread_create(&watcher, NULL, end_with_parent, worker) != 0)
        return EXIT_FAILURE;
    bool timed_out;
    for (json_t *request; (request = receive_message(worker->socket, FOREVER, &timed_out));) {
        json_t *answer = worker->serve(worker, worker->state, request);
        fflush(stdout);
        send_message(worker->socket, answer);
        json_decref(request);
    }
    worker->serve(worker, worker->state, NULL);
    send_message(worker->socket, json_object());
    return EXIT_SUCCESS;
}

// The child gets the request through the socket, like every later one.
static void start(Worker *worker, json_t *request)
{
    int sockets[2];
    fflush(NULL);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0 || (worker->child = fork()) < 0) {
        fprintf(stderr, "tamis: cannot start a process: %s\n", strerror(errno));
        exit(EXIT_FAILURE);
    }
    bool is_child = worker->child == 0;
    worker->socket = sockets[is_child];
    close(sockets[!is_child]);
    fcntl(worker->socket, F_SETFD, FD_CLOEXEC);
    if (is_child) {
        json_decref(request);
        exit(serve_requests(worker)); // _exit() would skip LeakSanitizer's check of the driver
    }
    setpgid(worker->child, worker->child); // the child may not have got so far when it is killed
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
        int left_ms = (int)ceil(fmax(wait->end_ms - now_ms(), 0));
        json_t *message = receive_message(worker->socket, left_ms, &wait->timed_out);
        const char *kind, *text;
        if (!message || json_unpack(message, "{ss, ss}", "notice", &kind, "text", &text) != 0)
            return message;
        if (strcmp(kind, "warning") == 0)
            show_warning(text);
        if (strcmp(kind, "step") == 0)
            wait->end_ms = end_of_step(worker);
        json_object_set_new(wait->notices, kind, json_string(text));
        json_decref(message);
    }
}

static bool has_ended_by(const Worker *worker, double end_ms, int *ending)
{
    enum { PAUSE_MS = 2 };
    while (waitpid(worker->child, ending, WNOHANG) == 0) {
        if (now_ms() >= end_ms)
            return false;
        poll(NULL, 0, PAUSE_MS);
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
    int ending = 0;
    bool has_ended = has_ended_by(worker, wait->timed_out ? 0 : wait->end_ms, &ending);
    kill(-worker->child, SIGKILL);
    if (!has_ended)
        has_ended_by(worker, now_ms() + 1e3 * GRACE_SECONDS, &ending);
    close(worker->socket);
    worker->child = 0;
    if (!has_ended)
        return describe_hang(worker, wait);
    if (WIFSIGNALED(ending))
        return json_pack(
            "{ss, so}", "status", "crash", "message",
            json_sprintf("crash: signal %d, %s", WTERMSIG(ending), strsignal(WTERMSIG(ending))));
    if (WEXITSTATUS(ending) == EXIT_SUCCESS)
        return NULL;
    return json_pack(
        "{ss, so}", "status", status_of_error, "message",
        json_sprintf("%s: the process exited with %d", status_of_error, WEXITSTATUS(ending)));
}

json_t *worker_ask(Worker *worker, json_t *request)
{
    if (!worker->child)
        start(worker, request);
    send_message(worker->socket, request);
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
    shutdown(worker->socket, SHUT_WR);
    Wait wait = {.notices = json_object(), .end_ms = end_of_step(worker)};
    json_t *farewell = await_answer(worker, &wait);
    json_t *ending = reap(worker, &wait, farewell ? "fail" : "crash");
    json_decref(farewell);
    json_decref(wait.notices);
    return ending;
}
