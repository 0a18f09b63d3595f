// Threads that only add speed, so that there may be none.
#ifndef HOST_SUPPORT_THREADS_H
#define HOST_SUPPORT_THREADS_H

#include "support/activity.h"

#include <pthread.h>
#include <stddef.h>

typedef struct Threads {
    pthread_t items[ACTIVITY_THREADS];
    size_t count;
} Threads;

// How many threads should work at once, the caller's included: one to a core, within the process's limits.
size_t threads_wanted(void);

// Starts `count` threads, or as many as can be started.
void threads_start(Threads *threads, size_t count, void *(*run)(void *argument), void *argument);
void threads_join(Threads *threads);

#endif
