// A progress bar on standard error, for a write that takes over a second.
#ifndef HOST_IO_WRITE_PROGRESS_H
#define HOST_IO_WRITE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    uint64_t done, total; // in bytes
    double due;           // when it is next drawn
    bool is_drawn;
} Progress;

Progress progress_start(uint64_t total);

// `progress` may be NULL.
void progress_advance(Progress *progress, uint64_t bytes);

// Erases the bar.
void progress_end(Progress *progress);

#endif
