// Putting staged files in place, all or none. A file that is replaced is first moved aside, so that it can come back;
// but the last takes its place in one step, and that step decides. A file that cannot be renamed is
// copied aside instead, and overwritten.
#include "io/save/copy.h"
#include "io/save/output_file.h"
#include "io/save/rollback.h"
#include "support/memory.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// Some file systems report a failed write only when a descriptor is closed, and some cannot rename a file that is open.
// A file with no name lives only as long as its descriptor, so there a copy is closed.
static bool flush(OutputFile *output, bool to_disk)
{
    if (to_disk && !sync_file(output->descriptor))
        return false;
    int closing = output->temporary ? output->descriptor : fcntl(output->descriptor, F_DUPFD_CLOEXEC, 3);
    if (output->temporary)
        output->descriptor = -1;
    return closing >= 0 && close(closing) == 0;
}

static bool make_folders_for(const char *path)
{
    char *folder = path_folder(path);
    bool exists = access(folder, F_OK) == 0;
    if (!exists && errno == ENOENT && folder[1])
        exists = make_folders_for(folder) && rollback_note(CHANGE_FOLDER, folder, NULL, NULL) &&
                 (mkdir(folder, 0777) == 0 || errno == EEXIST);
    free(folder);
    return exists;
}

// Whether a rename or a link failed because the file system or the mount does not allow it.
static bool is_unsupported(int cause)
{
    return cause == EBUSY || cause == EXDEV || cause == EPERM || cause == ENOSYS || cause == EOPNOTSUPP ||
           cause == EMLINK || cause == EEXIST;
}

// Leaves the file empty.
static bool copy_aside(const OutputFile *output)
{
    int old = open(output->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (old < 0)
        return false;
    char *aside = output_file_hidden_name(output);
    bool copied = rollback_note(CHANGE_COPIED, output->path, aside, NULL) &&
                  rollback_confirm(copy_and_close(old, open(aside, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)));
    free(aside);
    close(old);
    int emptied = copied ? open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC) : -1;
    return emptied >= 0 && close(emptied) == 0;
}

static bool move_aside(OutputFile *output)
{
    char *aside = output_file_hidden_name(output);
    bool moved =
        rollback_note(CHANGE_MOVED, output->path, aside, NULL) && (rename(output->path, aside) == 0 || errno == ENOENT);
    output->is_fixed = !moved && is_unsupported(errno);
    output->exists = !moved;
    free(aside);
    return moved;
}

static bool set_aside(OutputFile *output)
{
    if (!output->exists || output->is_set_aside)
        return true;
    output->is_set_aside = true;
    return (!output->is_fixed && move_aside(output)) || (output->is_fixed && copy_aside(output));
}

static int open_to_overwrite(OutputFile *output, const struct stat *staged)
{
    if (output->exists)
        return set_aside(output) ? open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC) : -1;
    if (!rollback_note(CHANGE_PLACED, output->path, NULL, &(struct stat){0}))
        return -1;
    int descriptor = open(output->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, staged->st_mode & ALLPERMS);
    rollback_confirm(descriptor >= 0);
    return descriptor;
}

static bool overwrite(OutputFile *output, const struct stat *staged, Change change)
{
    output->is_fixed = true;
    int source = output->temporary ? open(output->temporary, O_RDONLY | O_CLOEXEC) : output->descriptor;
    bool copied = source >= 0 && copy_and_close(source, open_to_overwrite(output, staged));
    // FUSE needs a rename to remove a file that is open.
    if (output->temporary && source >= 0)
        close(source);
    if (!copied)
        return false;
    return change != CHANGE_DECIDING || (rollback_note(change, output->path, NULL, staged) && rollback_confirm(true));
}

static bool link_as(const OutputFile *output, const char *path)
{
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool give_name(OutputFile *output)
{
    output->temporary = output_file_hidden_name(output);
    if (!rollback_note(CHANGE_TEMPORARY, output->temporary, NULL, NULL))
        return false;
    if (!link_as(output, output->temporary))
        return is_unsupported(errno) && output_file_copy_to_name(output);
    return flush(output, false);
}

static bool place(OutputFile *output, Change change)
{
    struct stat staged;
    if ((output->temporary ? stat(output->temporary, &staged) : fstat(output->descriptor, &staged)) != 0)
        return false;
    if (output->is_fixed)
        return overwrite(output, &staged, change);
    if (!output->temporary) {
        if (rollback_note(change, output->path, NULL, &staged) && rollback_confirm(link_as(output, output->path)))
            return true;
        if (!is_unsupported(errno) || !give_name(output))
            return false;
    }
    if (rollback_note(change, output->path, output->temporary, &staged) &&
        rollback_confirm(rename(output->temporary, output->path) == 0))
        return true;
    return is_unsupported(errno) && overwrite(output, &staged, change);
}

// So that a power cut cannot find the old data gone and the new model not yet there.
static void sync_folder_of(const OutputFile *output)
{
    char *folder = path_folder(output->path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    free(folder);
}

static bool flush_all(const Commit *commit, Error *error)
{
    bool replaces = false;
    for (size_t at = 0; at < commit->count; at++)
        replaces |= commit->outputs[at]->exists;
    for (size_t at = 0; at < commit->count; at++)
        if (!flush(commit->outputs[at], replaces))
            return output_file_fail(commit->outputs[at], "write", error);
    return true;
}

static bool place_all(const Commit *commit, Error *error)
{
    for (size_t at = 0; at < commit->count; at++)
        if (!make_folders_for(commit->outputs[at]->path))
            return output_file_fail(commit->outputs[at], "make its folder", error);
    OutputFile *last = commit->outputs[commit->count - 1];
    if (commit->withdraws_last && !set_aside(last))
        return output_file_fail(last, "replace the file", error);
    for (size_t at = 0; at + 1 < commit->count; at++)
        if (!set_aside(commit->outputs[at]) || !place(commit->outputs[at], CHANGE_PLACED))
            return output_file_fail(commit->outputs[at], "put the file in place", error);
    if (!place(last, CHANGE_DECIDING))
        return output_file_fail(last, "put the file in place", error);
    if (commit->removes_files)
        sync_folder_of(last);
    return true;
}

bool commit_files(const Commit *commit, Error *error)
{
    if (!commit->count)
        return true;
    if (!flush_all(commit, error))
        return false;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool placed = place_all(commit, error);
    rollback_settle();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return placed;
}
