// The undo log lies in memory that a child shares with its parent. Every step of settling can be repeated, and does
// nothing if its change was never made.
#include "io/save/rollback.h"

#include "io/io.h"
#include "support/path.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_ENTRIES = 1 << 16,
    TEXT_SIZE = 16 << 20,
};

typedef struct Entry {
    Change change;
    const char *path, *aside;
    dev_t device;
    ino_t inode;
} Entry;

// Only the pages that are used take memory.
typedef struct UndoLog {
    atomic_size_t count;
    size_t text_used;
    atomic_bool is_appending;
    int descriptor;
    off_t size_before;
    Entry entries[MOST_ENTRIES];
    char text[TEXT_SIZE];
} UndoLog;

static UndoLog *undo_log;

void io_prepare_cleanup(void)
{
    if (undo_log)
        return;
    void *memory =
        mmap(NULL, sizeof *undo_log, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        memory_exhausted();
    undo_log = memory;
}

void io_cleanup(void)
{
    rollback_settle();
}

static const char *keep(const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > TEXT_SIZE - undo_log->text_used)
        return NULL;
    undo_log->text_used += size;
    return memcpy(undo_log->text + undo_log->text_used - size, text, size);
}

bool rollback_note(Change change, const char *path, const char *aside, const struct stat *file)
{
    io_prepare_cleanup();
    Entry entry = {change, keep(path), keep(aside ? aside : ""), file ? file->st_dev : 0, file ? file->st_ino : 0};
    if (!entry.path || !entry.aside || undo_log->count == MOST_ENTRIES) {
        errno = ENOBUFS;
        return false;
    }
    undo_log->entries[undo_log->count] = entry;
    undo_log->count++;
    return true;
}

void rollback_note_appending(int descriptor, off_t size)
{
    io_prepare_cleanup();
    undo_log->descriptor = descriptor;
    undo_log->size_before = size;
    undo_log->is_appending = descriptor >= 0;
}

static bool is_in_place(const Entry *entry)
{
    struct stat status;
    return lstat(entry->path, &status) == 0 && status.st_dev == entry->device && status.st_ino == entry->inode;
}

// False if the step failed. Undoing then stops, since a model must not come back beside the wrong data.
static bool undo(const Entry *entry)
{
    if (entry->change == CHANGE_FOLDER)
        rmdir(entry->path);
    if (entry->change == CHANGE_MOVED)
        return rename(entry->aside, entry->path) == 0 || errno == ENOENT;
    if (entry->change == CHANGE_PLACED && is_in_place(entry))
        return unlink(entry->path) == 0;
    return true;
}

static void finish(const Entry *entry)
{
    if (entry->change == CHANGE_MOVED)
        unlink(entry->aside);
    if (entry->change == CHANGE_OBSOLETE && is_in_place(entry))
        unlink(entry->path);
}

void rollback_settle(void)
{
    if (!undo_log)
        return;
    int saved = errno;
    bool has_happened = false;
    for (size_t at = 0; at < undo_log->count; at++) {
        const Entry *entry = &undo_log->entries[at];
        has_happened |= entry->change == CHANGE_DECIDING && is_in_place(entry);
        if (entry->change == CHANGE_TEMPORARY)
            unlink(entry->path);
    }
    for (size_t at = 0; has_happened && at < undo_log->count; at++)
        finish(&undo_log->entries[at]);
    while (!has_happened && undo_log->count && undo(&undo_log->entries[undo_log->count - 1]))
        undo_log->count--;
    if (!has_happened && undo_log->is_appending && ftruncate(undo_log->descriptor, undo_log->size_before) == 0)
        lseek(undo_log->descriptor, 0, SEEK_END);
    undo_log->is_appending = false;
    undo_log->count = 0;
    undo_log->text_used = 0;
    errno = saved;
}
