// The undo log lies in memory that a child shares with its parent. Every step of settling can be repeated, and does
// nothing if its change was never made.
#include "io/save/rollback.h"

#include "io/io.h"
#include "io/save/copy.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_ENTRIES = 1 << 16,
    TEXT_SIZE = 16 << 20,
};

typedef enum Outcome {
    OUTCOME_UNKNOWN,
    OUTCOME_MADE,
    OUTCOME_NOT_MADE,
} Outcome;

typedef struct Stamp {
    FileKey key;
    off_t size;
    struct timespec changed;
} Stamp;

typedef struct Entry {
    Change change;
    _Atomic Outcome outcome;
    const char *path, *aside;
    Stamp file;
    Stamp before; // of what was at `path`; zeroed if there was nothing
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

static Stamp stamp_of(const struct stat *status)
{
    return (Stamp){file_key(status), status->st_size, status->st_mtim};
}

static bool is_placement(Change change)
{
    return change == CHANGE_PLACED || change == CHANGE_DECIDING;
}

bool rollback_note(Change change, const char *path, const char *aside, const struct stat *file)
{
    io_prepare_cleanup();
    Entry entry = {.change = change, .path = keep(path), .aside = keep(aside ? aside : "")};
    if (!entry.path || !entry.aside || undo_log->count == MOST_ENTRIES) {
        errno = ENOBUFS;
        return false;
    }
    if (file)
        entry.file = stamp_of(file);
    struct stat before = {0};
    if (is_placement(change) && lstat(path, &before) != 0 && errno != ENOENT)
        return false;
    entry.before = stamp_of(&before);
    undo_log->entries[undo_log->count] = entry;
    undo_log->count++;
    return true;
}

// For a step that failed, or whose process died. The inode cannot tell: on a mounted object store a rename is a copy.
static bool looks_placed(const Entry *entry)
{
    struct stat now;
    if (!is_placement(entry->change) || lstat(entry->path, &now) != 0 || now.st_size != entry->file.size)
        return false;
    const Stamp *before = &entry->before;
    if (now.st_size != before->size || now.st_mtim.tv_sec != before->changed.tv_sec ||
        now.st_mtim.tv_nsec != before->changed.tv_nsec)
        return true;
    return *entry->aside && lstat(entry->aside, &now) != 0 && errno == ENOENT;
}

bool rollback_confirm(bool has_succeeded)
{
    int saved = errno;
    Entry *entry = &undo_log->entries[undo_log->count - 1];
    entry->outcome = has_succeeded || looks_placed(entry) ? OUTCOME_MADE : OUTCOME_NOT_MADE;
    errno = saved;
    return entry->outcome == OUTCOME_MADE;
}

void rollback_note_appending(int descriptor, off_t size)
{
    io_prepare_cleanup();
    undo_log->descriptor = descriptor;
    undo_log->size_before = size;
    undo_log->is_appending = descriptor >= 0;
}

static bool copy_back(const Entry *entry)
{
    int copy = open(entry->aside, O_RDONLY | O_CLOEXEC);
    if (copy < 0)
        return errno == ENOENT;
    bool is_back = copy_and_close(copy, open(entry->path, O_WRONLY | O_TRUNC | O_CLOEXEC));
    close(copy);
    return is_back;
}

// False if the step failed. Undoing then stops, since a model must not come back beside the wrong data.
static bool undo(const Entry *entry)
{
    struct stat status;
    bool is_made = entry->outcome == OUTCOME_MADE;
    switch (entry->change) {
    case CHANGE_FOLDER:
        rmdir(entry->path);
        return true;
    case CHANGE_MOVED:
        return (lstat(entry->aside, &status) != 0 && errno == ENOENT) || rename(entry->aside, entry->path) == 0;
    case CHANGE_COPIED:
        if (is_made && !copy_back(entry))
            return false;
        unlink(entry->aside);
        return true;
    case CHANGE_PLACED:
        return !is_made || unlink(entry->path) == 0 || errno == ENOENT;
    default:
        return true;
    }
}

static void finish(const Entry *entry)
{
    struct stat status;
    if (entry->change == CHANGE_MOVED || entry->change == CHANGE_COPIED)
        unlink(entry->aside);
    if (entry->change == CHANGE_OBSOLETE && lstat(entry->path, &status) == 0 &&
        status.st_dev == entry->file.key.device && status.st_ino == entry->file.key.inode)
        unlink(entry->path);
}

void rollback_settle(void)
{
    if (!undo_log)
        return;
    int saved = errno;
    // Only the last step can have been cut short. It is judged once, while its temporary file still tells of it.
    if (undo_log->count && undo_log->entries[undo_log->count - 1].outcome == OUTCOME_UNKNOWN)
        rollback_confirm(false);
    bool has_happened = false;
    for (size_t at = 0; at < undo_log->count; at++) {
        const Entry *entry = &undo_log->entries[at];
        has_happened |= entry->change == CHANGE_DECIDING && entry->outcome == OUTCOME_MADE;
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
