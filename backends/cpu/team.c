#include "backends/cpu/team.h"

#include "api/base/float_mode.h"
#include "backends/cpu/system.h"

#include <stdlib.h>

// Waking a thread takes about as long, so the launches of a run and the runs of a loop find it
// awake.
enum { SPIN_NS = 100000, NAP_NS = 10000000, CACHE_LINE = 64 };

struct Team {
    // The leader's to write, while no loop is open and no helper is inside.
    Loop loop;
    int leaders_core;
    int most_helpers, started;

    Counter has_leader;
    Counter turn; // odd while a loop is open
    Counter is_ending;
    char apart[CACHE_LINE]; // from what sleepless helpers keep reading
    Counter next, inside;

    Mutex lock; // only to sleep on
    Condition has_loop, has_emptied;
    Counter sleepers, leader_sleeps;
    Thread helpers[];
};

static void take_tasks(Team *team)
{
    for (int index; (index = counter_add(&team->next, 1)) < team->loop.count;)
        team->loop.task(team->loop.context, (size_t)index);
}

// Returns whether the counter came to be, or not to be, that value within a short time.
static bool spin_until(const Counter *counter, bool equals, int32_t value)
{
    for (uint64_t end = 0; (counter_read(counter) == value) != equals; tms_thread_yield()) {
        uint64_t now = tms_now_ns();
        end = end ? end : now + SPIN_NS;
        if (now > end)
            return false;
    }
    return true;
}

// A sleeper is counted before it reads what it waits for again, and whoever changes that reads the
// count afterwards. So one of the two sees the other.
static void wait_for_next_turn(Team *team, int32_t seen)
{
    if (spin_until(&team->turn, false, seen))
        return;
    tms_mutex_lock(&team->lock);
    counter_add(&team->sleepers, 1);
    while (counter_read(&team->turn) == seen)
        tms_condition_sleep(&team->has_loop, &team->lock);
    counter_add(&team->sleepers, -1);
    tms_mutex_unlock(&team->lock);
}

static void wait_for_helpers(Team *team)
{
    if (spin_until(&team->inside, true, 0))
        return;
    counter_add(&team->leader_sleeps, 1);
    while (counter_read(&team->inside) != 0) {
        team->loop.while_waiting(team->loop.context);
        tms_mutex_lock(&team->lock);
        if (counter_read(&team->inside) != 0)
            tms_condition_wait(&team->has_emptied, &team->lock, NAP_NS);
        tms_mutex_unlock(&team->lock);
    }
    counter_add(&team->leader_sleeps, -1);
}

static void wake(Team *team, Condition *change, int sleepers)
{
    if (sleepers <= 0)
        return;
    tms_mutex_lock(&team->lock);
    tms_mutex_unlock(&team->lock);
    while (sleepers-- > 0)
        tms_condition_wake_one(change);
}

static void help(void *data)
{
    Team *team = data;
    enter_default_float_mode();
    for (int32_t seen = 0; !counter_read(&team->is_ending);) {
        counter_add(&team->inside, 1);
        seen = counter_read(&team->turn);
        if (seen % 2 != 0) {
            // Linux likes to wake a thread on its waker's core, where the two would take turns.
            tms_leave_core(team->leaders_core);
            take_tasks(team);
        }
        if (counter_add(&team->inside, -1) == 1)
            wake(team, &team->has_emptied, counter_read(&team->leader_sleeps));
        if (!counter_read(&team->is_ending))
            wait_for_next_turn(team, seen);
    }
}

void tms_team_forget_helpers(Team *team)
{
    *team = (Team){.most_helpers = team->most_helpers};
    tms_mutex_init(&team->lock);
    tms_condition_init(&team->has_loop);
    tms_condition_init(&team->has_emptied);
}

Team *tms_team_create(int most_helpers)
{
    Team *team = malloc(sizeof *team + (size_t)most_helpers * sizeof team->helpers[0]);
    if (team) {
        team->most_helpers = most_helpers;
        tms_team_forget_helpers(team);
    }
    return team;
}

void tms_team_destroy(Team *team)
{
    if (!team)
        return;
    counter_exchange(&team->is_ending, 1);
    counter_add(&team->turn, 2);
    wake(team, &team->has_loop, team->started);
    for (int i = 0; i < team->started; i++)
        tms_thread_join(&team->helpers[i]);
    tms_condition_destroy(&team->has_loop);
    tms_condition_destroy(&team->has_emptied);
    tms_mutex_destroy(&team->lock);
    free(team);
}

// Where the system has no room for another, the rest do its share.
static void start_helpers(Team *team, int wanted)
{
    for (; team->started < wanted && team->started < team->most_helpers; team->started++) {
        team->helpers[team->started] = (Thread){.work = help, .context = team};
        if (!tms_thread_start(&team->helpers[team->started]))
            return;
    }
}

void tms_team_run(Team *team, int helpers, const Loop *loop)
{
    if (counter_exchange(&team->has_leader, 1)) {
        for (int index = 0; index < loop->count; index++)
            loop->task(loop->context, (size_t)index);
        return;
    }
    team->loop = *loop;
    team->leaders_core = tms_current_core();
    counter_exchange(&team->next, 0);
    counter_add(&team->turn, 1);
    int sleepers = counter_read(&team->sleepers), missing = helpers - (team->started - sleepers);
    wake(team, &team->has_loop, missing < sleepers ? missing : sleepers);
    start_helpers(team, helpers);

    take_tasks(team);
    counter_add(&team->turn, 1);
    wait_for_helpers(team);
    counter_exchange(&team->has_leader, 0);
}
