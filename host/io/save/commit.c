// Putting staged files in place, all or none. A file that is replaced is first moved aside, so that it can come back;
// but the last takes its place in one step, and that step decides.
#include "io/save/output_file.h"
#include "io/save/rollback.h"
#include "support/memory.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// Some file systems report a failed write only when a descriptor is closed, and this one is still needed.
static bool flush(const OutputFile *output, bool to_disk)
{
    if (to_disk && fsync(output->descriptor) != 0 && errno != EINVAL)
        return false;
    int copy = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 3);
    return copy >= 0 && close(copy) == 0;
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

static char *hidden_name_beside(const OutputFile *output)
{
    char *folder = path_folder(output->path);
    char *name = output_file_hidden_name(folder);
    free(folder);
    return name;
}

static bool move_aside(const OutputFile *output)
{
    if (!output->exists)
        return true;
    char *aside = hidden_name_beside(output);
    bool moved =
        rollback_note(CHANGE_MOVED, output->path, aside, NULL) && (rename(output->path, aside) == 0 || errno == ENOENT);
    free(aside);
    return moved;
}

static bool link_as(const OutputFile *output, const char *path)
{
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool place(OutputFile *output, Change change)
{
    struct stat status;
    if (fstat(output->descriptor, &status) != 0 || !rollback_note(change, output->path, NULL, &status))
        return false;
    if (!output->temporary) {
        if (link_as(output, output->path))
            return true;
        if (errno != EEXIST)
            return false;
        output->temporary = hidden_name_beside(output);
        if (!rollback_note(CHANGE_TEMPORARY, output->temporary, NULL, NULL) || !link_as(output, output->temporary))
            return false;
    }
    return rename(output->temporary, output->path) == 0;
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
    if (commit->withdraws_last && !move_aside(last))
        return output_file_fail(last, "replace the file", error);
    for (size_t at = 0; at + 1 < commit->count; at++)
        if (!move_aside(commit->outputs[at]) || !place(commit->outputs[at], CHANGE_PLACED))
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
