// Threads that help a caller with a loop. They start with the first loop that wants them, and sleep
// soon after the last. The caller works too, and never waits for one to wake.
#ifndef TMS_BACKENDS_CPU_TEAM_H
#define TMS_BACKENDS_CPU_TEAM_H

#include <tamis/tamis.h>

typedef struct Team Team;

// NULL for want of memory.
Team *tms_team_create(int most_helpers);
void tms_team_destroy(Team *team);
// In the child of a fork, where the helpers are gone.
void tms_team_forget_helpers(Team *team);

typedef struct {
    tamis_task task;
    void *context;
    int count;
    void (*while_waiting)(void *context); // called now and then, once the caller has no task left
} Loop;

// As a tamis_parallel_for. A caller that finds the team busy works alone.
void tms_team_run(Team *team, int helpers, const Loop *loop);

#endif
