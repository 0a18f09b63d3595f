// Small pieces gather in a buffer. A large range of an input file is left to the kernel, which shares the blocks where
// the file system can; holes stay holes, as with cp. Where that cannot work, the range is written from its mapping.
#include "io/write/stream.h"

#include "support/memory.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    COPY_STEP = 64 << 20, // small enough to keep the progress bar moving
    WRITE_STEP = 8 << 20, // small enough to keep the resident set low
};

bool write_fully(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const uint8_t *)data + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (!written)
            return errno = EIO, false;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool has_failed(const Stream *stream)
{
    return stream->error->status != STATUS_OK;
}

static void fail(Stream *stream)
{
    error_set(stream->error, STATUS_MODEL, "%s: cannot write: %s", stream->label, strerror(errno));
}

static void advance(Stream *stream, size_t size)
{
    stream->flushed += size;
    progress_advance(stream->progress, size);
}

static void write_out(Stream *stream, const Mapping *file, Bytes range)
{
    for (size_t done = 0; done < range.size && !has_failed(stream);) {
        size_t size = range.size - done < WRITE_STEP ? range.size - done : WRITE_STEP;
        mapping_fetch(file, range.data + done, size);
        if (write_fully(stream->descriptor, range.data + done, size))
            advance(stream, size);
        else if (errno == EFAULT && mapping_explain_fault(range.data))
            error_set(stream->error, STATUS_MODEL, "%s", mapping_explain_fault(range.data));
        else
            fail(stream);
        mapping_drop(file, range.data + done, size);
        done += size;
    }
}

void stream_begin(Stream *stream)
{
    stream->buffer = memory_resize(NULL, STREAM_BUFFER, 1);
}

void stream_flush(Stream *stream)
{
    write_out(stream, NULL, (Bytes){stream->buffer, stream->used});
    stream->used = 0;
}

void stream_end(Stream *stream)
{
    stream_flush(stream);
    free(stream->buffer);
    stream->buffer = NULL;
}

// A real fault shows again in the plain write that follows a refusal, where it is clear which file it belongs to.
static void copy_out(Stream *stream, const Mapping *file, off_t offset, off_t end)
{
    // Blocks can be shared only if they line up, and otherwise the kernel's own copy is slower than a write.
    bool lines_up = ((uint64_t)offset - stream->flushed) % BLOCK == 0;
    while (lines_up && offset < end && !stream->cannot_copy && !has_failed(stream)) {
        size_t size = end - offset < COPY_STEP ? (size_t)(end - offset) : COPY_STEP;
        ssize_t copied = copy_file_range(file->descriptor, &offset, stream->descriptor, NULL, size, 0);
        if (copied > 0)
            advance(stream, (size_t)copied);
        else
            stream->cannot_copy = !copied || errno != EINTR;
    }
    write_out(stream, file, (Bytes){file->bytes.data + offset, (size_t)(end - offset)});
}

static void leave_hole(Stream *stream, off_t size)
{
    off_t end = (off_t)stream->flushed + size;
    if (ftruncate(stream->descriptor, end) != 0 || lseek(stream->descriptor, end, SEEK_SET) < 0)
        fail(stream);
    advance(stream, (size_t)size);
}

static void copy_with_holes(Stream *stream, const Mapping *file, off_t offset, off_t end)
{
    while (offset < end && !has_failed(stream)) {
        off_t data = lseek(file->descriptor, offset, SEEK_DATA);
        if (data < 0)
            data = errno == ENXIO ? end : offset;
        if (data > end)
            data = end;
        if (data > offset)
            leave_hole(stream, data - offset);
        off_t hole = data < end ? lseek(file->descriptor, data, SEEK_HOLE) : end;
        if (hole <= data || hole > end)
            hole = end;
        copy_out(stream, file, data, hole);
        offset = hole;
    }
}

void stream_put_range(Stream *stream, const Mapping *file, Bytes range)
{
    if (range.size <= LARGEST_BUFFERED) {
        if (range.size)
            memcpy(stream_room(stream, range.size), range.data, range.size);
        stream->used += range.size;
        trail_touch(&stream->trail, file, range);
        return;
    }
    stream_flush(stream);
    if (!mapping_holds(file, range.data) || file->descriptor < 0) {
        write_out(stream, file, range);
        return;
    }
    trail_touch(&stream->trail, file, range); // for the header in front of it
    off_t offset = range.data - file->bytes.data;
    if (stream->is_new_file && mapping_has_holes(file))
        copy_with_holes(stream, file, offset, offset + (off_t)range.size);
    else
        copy_out(stream, file, offset, offset + (off_t)range.size);
}

void stream_put_zeros(Stream *stream, size_t count)
{
    memset(stream_room(stream, count), 0, count);
    stream->used += count;
}
