// Which plugin's code each thread is running, so that a crash, a hang or an exit() can be blamed on it.
#ifndef HOST_SUPPORT_ACTIVITY_H
#define HOST_SUPPORT_ACTIVITY_H

#include "support/limits.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef enum Phase {
    PHASE_LOAD,
    PHASE_CHECK,
    PHASE_RUN,
    PHASE_SHAPE_RULE,
    PHASE_PRODUCER,
} Phase;

typedef struct Activity {
    const char *file; // the plugin
    const char *name; // the pass or the operator; NULL while the file is loaded
    Phase phase;
} Activity;

// Brackets a call into a plugin, on any thread. Calls nest: give activity_leave() what activity_enter() returned.
// The Activity and its strings must outlive the bracket. Both are cheap enough to call for every node.
const Activity *activity_enter(const Activity *activity);
void activity_leave(const Activity *outer);

enum {
    ACTIVITY_THREADS = 16,
    ACTIVITY_DEPTH = 4 + LIMIT_PULLS, // a deeper call counts as part of the one around it
};

// An Activity as another process can read it.
typedef struct ActivityRecord {
    atomic_uint serial; // changes with each call
    Phase phase;
    char name[256];
    char file[PATH_MAX];
} ActivityRecord;

typedef struct ActivityThread {
    atomic_bool is_taken;
    atomic_bool has_ended_process;
    atomic_uint depth;
    ActivityRecord calls[ACTIVITY_DEPTH]; // the outermost first
} ActivityThread;

// From now on, mirrors each thread's calls into one of ACTIVITY_THREADS zeroed entries, which a parent may share, and
// gives the thread a stack for signal handlers.
void activity_publish(ActivityThread *threads);

// Marks this thread as the one that ends the process. Safe in a signal handler.
void activity_mark_ending(void);

#endif
