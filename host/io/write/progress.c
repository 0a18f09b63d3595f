#include "io/write/progress.h"

#include "support/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    WIDTH = 24
};

Progress progress_start(uint64_t total)
{
    return (Progress){.total = total, .due = clock_now() + 1};
}

void progress_advance(Progress *progress, uint64_t bytes)
{
    if (!progress)
        return;
    progress->done += bytes;
    double time = clock_now();
    if (time < progress->due)
        return;
    progress->due = time + 0.1;
    progress->is_drawn = true;
    double share = progress->done < progress->total ? (double)progress->done / (double)progress->total : 1;
    char bar[WIDTH + 1] = {0};
    for (int at = 0; at < WIDTH; at++)
        bar[at] = at < (int)(share * WIDTH) ? '#' : '.';
    fprintf(stderr, "\rwriting [%s] %3d%%  %" PRIu64 " of %" PRIu64 " MiB", bar, (int)(share * 100),
            progress->done >> 20, progress->total >> 20);
}

void progress_end(Progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
