// Every mapping is on one list, so that a signal handler can tell which file a faulting address belongs to.
#include "support/mapping.h"

#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 32,
    FAULT_REACH = 2 << 20, // a fault maps its neighbours too, at most as far as one page table reaches
    LONGEST_TRAIL = 16 << 20,
    LARGEST_ON_HEAP = 1 << 20,
    LARGEST_IN_MEMORY = 256 << 20,
};

static Mapping *mappings;
static int descriptors_kept;

Mapping *mapping_open(int descriptor, const char *path, Error *error)
{
    struct stat status;
    const void *data = MAP_FAILED;
    // FUSE refuses a shared mapping of a file that it serves with direct_io.
    if (fstat(descriptor, &status) == 0)
        data = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : "";
    if (data == MAP_FAILED) {
        error_set(error, STATUS_MODEL, "cannot map the file into memory: %s", strerror(errno));
        close(descriptor);
        return NULL;
    }
    if (descriptors_kept < MOST_DESCRIPTORS) {
        descriptors_kept++;
    } else {
        close(descriptor);
        descriptor = -1;
    }
    Mapping *mapping = memory_new(1, sizeof *mapping);
    *mapping = (Mapping){.bytes = {data, (size_t)status.st_size},
                         .path = memory_copy_string(path),
                         .descriptor = descriptor,
                         .status = status,
                         .next = mappings};
    text_format(&mapping->fault, "%s: the file shrank, or its disk failed, while it was being read", path);
    if (mappings)
        mappings->previous = mapping;
    mappings = mapping;
    return mapping;
}

void mapping_close(Mapping *mapping)
{
    *(mapping->previous ? &mapping->previous->next : &mappings) = mapping->next;
    if (mapping->next)
        mapping->next->previous = mapping->previous;
    if (mapping->bytes.size)
        munmap((void *)mapping->bytes.data, mapping->bytes.size);
    if (mapping->descriptor >= 0) {
        close(mapping->descriptor);
        descriptors_kept--;
    }
    text_free(&mapping->fault);
    free(mapping->path);
    free(mapping);
}

bool mapping_holds(const Mapping *mapping, const void *address)
{
    return mapping && (uintptr_t)address - (uintptr_t)mapping->bytes.data < mapping->bytes.size;
}

// It is only a hint: a page that cannot be read fails the read that follows.
void mapping_fetch(const Mapping *mapping, const void *start, size_t size)
{
#ifdef MADV_POPULATE_READ
    size_t before = (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mapping_holds(mapping, start))
        madvise((char *)start - before, before + size, MADV_POPULATE_READ);
#else
    (void)mapping, (void)start, (void)size;
#endif
}

void mapping_drop(const Mapping *mapping, const void *start, size_t size)
{
    if (!mapping_holds(mapping, start))
        return;
    size_t offset = (size_t)((const uint8_t *)start - mapping->bytes.data);
    size_t before = (uintptr_t)start % FAULT_REACH;
    size_t first = offset > before ? offset - before : 0;
    size_t end = offset + size + -((uintptr_t)start + size) % FAULT_REACH;
    if (end > mapping->bytes.size)
        end = mapping->bytes.size;
    madvise((void *)(mapping->bytes.data + first), end - first, MADV_DONTNEED);
}

void trail_extend(Trail *trail, const Mapping *mapping, Bytes range)
{
    if (!mapping_holds(mapping, range.data))
        return;
    if (trail->mapping != mapping || trail->resident > LONGEST_TRAIL) {
        mapping_drop(trail->mapping, trail->low, (uintptr_t)trail->high - (uintptr_t)trail->low);
        *trail = (Trail){mapping, range.data, range.data, range.data, 0};
    }
    const uint8_t *end = range.data + range.size;
    size_t step = (size_t)(end > trail->last ? end - trail->last : trail->last - end);
    trail->resident += step < FAULT_REACH ? step : FAULT_REACH;
    trail->last = end;
    if (range.data < trail->low)
        trail->low = range.data;
    if (end > trail->high)
        trail->high = end;
}

bool mapping_check_unchanged(const Mapping *mapping, Error *error)
{
    struct stat now;
    const struct stat *then = &mapping->status;
    int failed = mapping->descriptor >= 0 ? fstat(mapping->descriptor, &now) : stat(mapping->path, &now);
    // A file that was removed or replaced lives on, unchanged, in the mapping.
    if (failed || now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return true;
    if (now.st_size < then->st_size)
        return FAIL(error, STATUS_MODEL, "%s: the file shrank while it was being read", mapping->path);
    if (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        return FAIL(error, STATUS_MODEL, "%s: the file changed while it was being read", mapping->path);
    return true;
}

const char *mapping_explain_fault(const void *address)
{
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if (mapping_holds(mapping, address))
            return mapping->fault.data;
    return NULL;
}

const char *mapping_temporary_folder(void)
{
    // Unlike /tmp, /var/tmp is seldom in memory.
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

// A file with `size` bytes set aside, since a full disk would show in a mapping as a SIGBUS. A container often has no
// folder to write to, so a failure only warns, and the caller turns to memory.
static int open_temporary_file(size_t size)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    int descriptor = open(mapping_temporary_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0 && (!size || fallocate(descriptor, 0, 0, (off_t)size) == 0))
        return descriptor;
    if (!atomic_flag_test_and_set(&has_warned))
        warning("%s: cannot make a temporary file: %s; using memory instead (TMPDIR chooses the folder)",
                mapping_temporary_folder(), strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

int mapping_temporary_file(void)
{
    int descriptor = open_temporary_file(0);
    return descriptor >= 0 ? descriptor : memfd_create("onnxhost", MFD_CLOEXEC);
}

bool scratch_new(Scratch *scratch, uint64_t size, Error *error)
{
    if (size <= LARGEST_ON_HEAP) {
        *scratch = (Scratch){memory_resize(NULL, size, 1), size};
        return true;
    }
    int file = size > LARGEST_IN_MEMORY ? open_temporary_file(size) : -1;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
    if (file >= 0)
        close(file);
    if (data == MAP_FAILED)
        return FAIL(error, STATUS_MODEL, "no room for %zu bytes of a tensor, in memory or in $TMPDIR", (size_t)size);
    *scratch = (Scratch){data, size};
    return true;
}

void scratch_free(Scratch *scratch)
{
    if (scratch->size <= LARGEST_ON_HEAP)
        free(scratch->data);
    else
        munmap(scratch->data, scratch->size);
    *scratch = (Scratch){0};
}
