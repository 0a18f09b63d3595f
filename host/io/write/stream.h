// Buffered output. The first failure sticks in `error`, and later calls do nothing.
#ifndef HOST_IO_WRITE_STREAM_H
#define HOST_IO_WRITE_STREAM_H

#include "io/write/progress.h"
#include "support/mapping.h"

#include <string.h>

enum {
    STREAM_BUFFER = 256 << 10,
    LARGEST_BUFFERED = STREAM_BUFFER / 4, // a longer range is written at once
};

typedef struct Stream {
    int descriptor;
    bool is_new_file; // empty at first and seekable, so it can have holes
    const char *label;
    Error *error;
    Progress *progress;
    // The rest starts as zero.
    uint8_t *buffer;
    size_t used;
    uint64_t flushed;
    bool cannot_copy; // once the kernel has refused to copy from a file
    Trail trail;
} Stream;

// False with errno set on failure.
bool write_fully(int descriptor, const void *data, size_t size);

void stream_begin(Stream *stream);
void stream_flush(Stream *stream);

// Flushes the stream and releases its buffer.
void stream_end(Stream *stream);

// Bytes that may lie in `file`, which may be NULL. A large range goes from file to file.
void stream_put_range(Stream *stream, const Mapping *file, Bytes range);
void stream_put_zeros(Stream *stream, size_t count);

static inline uint64_t stream_position(const Stream *stream)
{
    return stream->flushed + stream->used;
}

// Room for at most STREAM_BUFFER bytes. Add to `used` what was filled.
static inline uint8_t *stream_room(Stream *stream, size_t size)
{
    if (size > STREAM_BUFFER - stream->used)
        stream_flush(stream);
    return stream->buffer + stream->used;
}

#endif
