// A fork, and not libuv's spawn: a program cannot run itself again under qemu-user, valgrind or an
// explicit ld.so, which is how other machines' drivers are often tested.
#include "conformance/runner/process.h"

#include "cases/io/failure.h"
#include "cases/io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct Process {
    pid_t id;
    int lifeline; // a pipe that is never written, and so ends only with the parent
};

static ChildMain serve;

void process_begin(int argc, char **argv, ChildMain child_main)
{
    (void)argc;
    (void)argv;
    serve = child_main;
    // A write past the limit on file sizes then fails, and is cleaned up, like any other.
    signal(SIGXFSZ, SIG_IGN);
    // A standard stream that is closed must not become one of our pipes or files. Writes still
    // fail.
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    }
}

// The child's own thread may be anywhere when the parent goes, so another one waits for that.
static void end_with_parent(void *lifeline)
{
    char byte;
    while (read(*(const int *)lifeline, &byte, 1) != 0)
        continue;
    kill(0, SIGKILL);
}

static int run_child(int requests, int answers, int lifeline)
{
    // A group of its own lets one signal end a driver's compilers too. It may still write to the
    // terminal.
    static int watched;
    watched = lifeline;
    signal(SIGTTOU, SIG_IGN);
    uv_thread_t watcher;
    if (setpgid(0, 0) != 0 || uv_thread_create(&watcher, end_with_parent, &watched) != 0)
        return EXIT_FAILURE;
    return serve(requests, answers);
}

int process_start(const int requests[2], const int answers[2], Process **process)
{
    int lifeline[2], code = uv_pipe(lifeline, 0, 0);
    if (code != 0)
        return code;
    fflush(NULL);
    pid_t id = fork();
    if (id < 0)
        return -errno;
    if (id == 0) {
        close(requests[WRITE_END]);
        close(answers[READ_END]);
        close(lifeline[WRITE_END]);
        // _exit() would skip LeakSanitizer's check of the driver.
        exit(run_child(requests[READ_END], answers[WRITE_END], lifeline[READ_END]));
    }
    setpgid(id, id); // the child may not have got so far when it is killed
    close(lifeline[READ_END]);
    *process = allocate(sizeof **process);
    **process = (Process){.id = id, .lifeline = lifeline[WRITE_END]};
    return 0;
}

bool process_has_ended(Process *process, Ending *ending)
{
    int how = 0;
    if (waitpid(process->id, &how, WNOHANG) == 0)
        return false;
    *ending = (Ending){.status = WIFEXITED(how) ? WEXITSTATUS(how) : 0};
    if (WIFSIGNALED(how))
        snprintf(ending->crash, sizeof ending->crash, "signal %d, %s", WTERMSIG(how),
                 strsignal(WTERMSIG(how)));
    return true;
}

void process_kill(Process *process)
{
    kill(-process->id, SIGKILL);
}

void process_free(Process *process)
{
    close(process->lifeline);
    free(process);
}

void process_write(int descriptor, const char *text)
{
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN);
    write_all(descriptor, text, strlen(text), -1);
    signal(SIGPIPE, usual);
}
