// A message is its length and then JSON. The child's is an answer, a boolean for the clock, or
// a string that announces a variant.
#include "cli/conformance/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOREVER = -1, GRACE_SECONDS = 5 };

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

// The alarm ends a child that hangs after its parent has gone.
static void set_alarm(const Worker *worker, bool is_running)
{
    alarm(is_running ? (unsigned)(worker->timeout_seconds + GRACE_SECONDS) : 0);
}

void worker_set_clock(const Worker *worker, bool is_running)
{
    set_alarm(worker, is_running);
    send_message(worker->socket, json_boolean(is_running));
}

void worker_announce(const Worker *worker, const char *variant)
{
    send_message(worker->socket, json_string(variant));
}

static _Noreturn void serve_requests(Worker *worker)
{
    bool timed_out;
    for (json_t *request; (request = receive_message(worker->socket, FOREVER, &timed_out));) {
        set_alarm(worker, true);
        json_t *answer = worker->serve(worker, worker->state, request);
        set_alarm(worker, false);
        fflush(stdout);
        send_message(worker->socket, answer);
        json_decref(request);
    }
    set_alarm(worker, true);
    worker->serve(worker, worker->state, NULL);
    fflush(stdout);
    _exit(EXIT_SUCCESS); // the parent's files and memory are not the child's to close or count
}

static void start(Worker *worker)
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
    if (is_child)
        serve_requests(worker);
}

// NULL for a clean exit. A child that is stuck in the kernel is left behind.
static json_t *reap(Worker *worker, bool timed_out)
{
    enum { PAUSE_MS = 2 };
    int ending = 0;
    if (timed_out)
        kill(worker->child, SIGKILL);
    for (int waited = 0; waitpid(worker->child, &ending, WNOHANG) == 0; waited += PAUSE_MS) {
        if (waited > 1000 * GRACE_SECONDS) {
            kill(worker->child, SIGKILL);
            timed_out = true;
            break;
        }
        poll(NULL, 0, PAUSE_MS);
    }
    close(worker->socket);
    worker->child = 0;
    if (timed_out)
        return json_pack("{ss, so}", "status", "hang", "message",
                         json_sprintf("hang: no answer in %d s", worker->timeout_seconds));
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == EXIT_SUCCESS)
        return NULL;
    return json_pack(
        "{ss, so}", "status", "crash", "message",
        WIFSIGNALED(ending)
            ? json_sprintf("crash: signal %d, %s", WTERMSIG(ending), strsignal(WTERMSIG(ending)))
            : json_sprintf("crash: the process exited with %d", WEXITSTATUS(ending)));
}

json_t *worker_ask(Worker *worker, json_t *request)
{
    if (!worker->child)
        start(worker);
    send_message(worker->socket, request);
    bool timed_out = false;
    json_t *message = json_true(), *announced = json_object();
    for (int timeout_ms = 0; json_is_boolean(message) || json_is_string(message);) {
        if (json_is_string(message))
            json_object_set_new(announced, "variant", message);
        else
            timeout_ms = json_is_true(message) ? 1000 * worker->timeout_seconds : FOREVER;
        message = receive_message(worker->socket, timeout_ms, &timed_out);
    }
    message = message ? message : reap(worker, timed_out);
    if (!message)
        message = json_pack("{ss, ss}", "status", "crash", "message", "crash: the process exited");
    json_object_update_missing_new(message, announced);
    return message;
}

json_t *worker_stop(Worker *worker)
{
    if (!worker->child)
        return NULL;
    bool timed_out = false;
    shutdown(worker->socket, SHUT_WR);
    json_decref(receive_message(worker->socket, 1000 * worker->timeout_seconds, &timed_out));
    return reap(worker, timed_out);
}
