#include "support/threads.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    STACK = 8 << 20
};

// Stacks count against `ulimit -d`, and get a quarter of it.
size_t threads_wanted(void)
{
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : ACTIVITY_THREADS;
    struct rlimit data = {0};
    getrlimit(RLIMIT_DATA, &data);
    wanted = wanted < ACTIVITY_THREADS ? wanted : ACTIVITY_THREADS;
    return 1 + data.rlim_cur / 4 / STACK < wanted ? 1 + data.rlim_cur / 4 / STACK : wanted;
}

// The default stack follows `ulimit -s`, which may be huge.
void threads_start(Threads *threads, size_t count, void *(*run)(void *argument), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    threads->count = 0;
    while (threads->count < count && pthread_create(&threads->items[threads->count], &attributes, run, argument) == 0)
        threads->count++;
    pthread_attr_destroy(&attributes);
}

void threads_join(Threads *threads)
{
    while (threads->count)
        pthread_join(threads->items[--threads->count], NULL);
}
