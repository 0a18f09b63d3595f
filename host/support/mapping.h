// Memory that is not on the heap, and so does not count against `ulimit -d`: files mapped for reading, and scratch
// space for large temporary results.
#ifndef HOST_SUPPORT_MAPPING_H
#define HOST_SUPPORT_MAPPING_H

#include "support/error.h"

#include <sys/stat.h>

typedef struct Mapping {
    Bytes bytes; // the whole file; `data` is never NULL
    char *path;
    int descriptor;     // -1 once many files are mapped, since a model may have more than a process can keep open
    struct stat status; // when it was mapped
    Text fault;         // what mapping_explain_fault() says
    struct Mapping *next, *previous;
} Mapping;

// Maps a regular file and takes over its descriptor, even on failure. Not while another thread reads a mapping.
Mapping *mapping_open(int descriptor, const char *path, Error *error);
void mapping_close(Mapping *mapping);

bool mapping_holds(const Mapping *mapping, const void *address);

static inline bool mapping_has_holes(const Mapping *mapping)
{
    return mapping && mapping->status.st_blocks < mapping->status.st_size / 512;
}

// Maps a range's pages in one go, which is cheaper than a fault for every few of them.
void mapping_fetch(const Mapping *mapping, const void *start, size_t size);

// Takes a range's pages out of the resident set. They come back when they are read again.
void mapping_drop(const Mapping *mapping, const void *start, size_t size);

// Keeps the resident set small while many ranges are read, by dropping them in batches. A zeroed Trail is empty.
typedef struct Trail {
    const Mapping *mapping;
    const uint8_t *low, *high, *last;
    size_t resident; // at most, between `low` and `high`
} Trail;

void trail_extend(Trail *trail, const Mapping *mapping, Bytes range);

// Notes that a range was read, or the ends of it. Small ones are left out: a model made of those is mostly graph.
static inline void trail_touch(Trail *trail, const Mapping *mapping, Bytes range)
{
    if (range.size >= 2048)
        trail_extend(trail, mapping, range);
}

// Fails if the file has been written to since it was mapped.
bool mapping_check_unchanged(const Mapping *mapping, Error *error);

// A message for a SIGBUS at `address`, or NULL if that is not in a mapped file. Safe in a signal handler.
const char *mapping_explain_fault(const void *address);

// $TMPDIR, else /var/tmp.
const char *mapping_temporary_folder(void);

// A file with no name in that folder, or after a warning in memory; -1 with errno set if none can be made.
int mapping_temporary_file(void);

// A zeroed Scratch is empty.
typedef struct Scratch {
    uint8_t *data;
    size_t size;
} Scratch;

// Uninitialised memory: from the heap if it is small, else shared pages, which a temporary file backs if it is huge.
bool scratch_new(Scratch *scratch, uint64_t size, Error *error);
void scratch_free(Scratch *scratch);

#endif
