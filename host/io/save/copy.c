#include "io/save/copy.h"

#include "io/write/stream.h"

#include <errno.h>
#include <unistd.h>

enum {
    COPY_BLOCK = 128 << 10
};

bool sync_file(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
}

static bool copy(int source, int target)
{
    uint8_t block[COPY_BLOCK];
    for (off_t offset = 0;;) {
        ssize_t size = pread(source, block, sizeof block, offset);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0 || !write_fully(target, block, (size_t)size))
            return size == 0;
        offset += size;
    }
}

bool copy_and_close(int source, int target)
{
    if (target < 0)
        return false;
    if (copy(source, target) && sync_file(target))
        return close(target) == 0;
    int cause = errno;
    close(target);
    errno = cause;
    return false;
}
