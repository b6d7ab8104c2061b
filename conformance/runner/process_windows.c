// libuv puts a child in a job that ends with its parent.
#include "conformance/runner/process.h"

#include "cases/io/failure.h"
#include "cases/io/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 3, ANSWERS, DESCRIPTORS }; // in the child

static char child_option[] = "--child-of-check";

struct Process {
    uv_loop_t loop;
    uv_process_t handle;
    bool has_ended;
    int64_t status;
};

static UINT consoles_code_page;

static void restore_console(void)
{
    SetConsoleOutputCP(consoles_code_page);
}

// The manifest has made arguments and paths UTF-8. The console is told here.
void process_begin(int argc, char **argv, ChildMain child_main)
{
    if (argc == 2 && strcmp(argv[1], child_option) == 0)
        exit(child_main(REQUESTS, ANSWERS));
    consoles_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(restore_console);
}

static void note_ending(uv_process_t *handle, int64_t status, int signal_number)
{
    Process *process = handle->data;
    (void)signal_number;
    process->has_ended = true;
    process->status = status;
}

int process_start(const int requests[2], const int answers[2], Process **process)
{
    char path[4096], *arguments[] = {path, child_option, NULL};
    uv_stdio_container_t inherited[DESCRIPTORS] = {
        [1] = {.flags = UV_INHERIT_FD, .data.fd = 1},
        [2] = {.flags = UV_INHERIT_FD, .data.fd = 2},
        [REQUESTS] = {.flags = UV_INHERIT_FD, .data.fd = requests[READ_END]},
        [ANSWERS] = {.flags = UV_INHERIT_FD, .data.fd = answers[WRITE_END]},
    };
    const uv_process_options_t options = {.exit_cb = note_ending,
                                          .file = path,
                                          .args = arguments,
                                          .stdio_count = DESCRIPTORS,
                                          .stdio = inherited};
    Process *created = *process = allocate(sizeof *created);
    created->handle.data = created;
    fflush(NULL);
    int code = uv_exepath(path, &(size_t){sizeof path});
    code = code == 0 ? uv_loop_init(&created->loop) : code;
    return code == 0 ? uv_spawn(&created->loop, &created->handle, &options) : code;
}

bool process_has_ended(Process *process, Ending *ending)
{
    uv_run(&process->loop, UV_RUN_NOWAIT);
    *ending = (Ending){.status = process->status};
    if ((uint32_t)process->status >> 31) // the code of an exception
        snprintf(ending->crash, sizeof ending->crash, "exception 0x%" PRIX32,
                 (uint32_t)process->status);
    return process->has_ended;
}

void process_kill(Process *process)
{
    uv_process_kill(&process->handle, SIGKILL);
}

void process_free(Process *process)
{
    uv_close((uv_handle_t *)&process->handle, NULL);
    uv_run(&process->loop, UV_RUN_DEFAULT);
    uv_loop_close(&process->loop);
    free(process);
}

void process_write(int descriptor, const char *text)
{
    write_all(descriptor, text, strlen(text), -1);
}
