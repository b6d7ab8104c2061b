// Starts the tool again as a child, with a pipe each way. The child ends when its parent does,
// however that goes, and but on Windows so does any process that the child has started.
#ifndef CONFORMANCE_RUNNER_PROCESS_H
#define CONFORMANCE_RUNNER_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

enum { READ_END, WRITE_END };

// All that a child does. It returns its exit status.
typedef int (*ChildMain)(int requests, int answers);

// The first call of main(). In a child, it does not return.
void process_begin(int argc, char **argv, ChildMain child_main);

typedef struct Process Process;

// Gives 0, or a negative code of libuv. The caller closes the child's ends of the pipes.
int process_start(const int requests[2], const int answers[2], Process **process);

typedef struct {
    int64_t status;
    char crash[80]; // what ended it, if it did not exit
} Ending;

bool process_has_ended(Process *process, Ending *ending);
void process_kill(Process *process);
void process_free(Process *process);

// Writes to a pipe whose reader may have gone, which then only loses the text.
void process_write(int descriptor, const char *text);

#endif
