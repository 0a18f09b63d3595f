// Finding and opening outputs. A staged file is made with O_TMPFILE, so nothing is left of it however the process
// ends; where the file system cannot do that, it gets a hidden name, which the undo log removes.
#include "io/save/output_file.h"

#include "io/save/rollback.h"
#include "support/memory.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    PERMISSIONS = 07777,
};

const char *output_file_name(const OutputFile *output)
{
    return output->label ? output->label : "standard output";
}

bool output_file_fail(const OutputFile *output, const char *action, Error *error)
{
    return FAIL(error, STATUS_MODEL, "%s: cannot %s: %s", output_file_name(output), action, strerror(errno));
}

OutputFile output_file_of_descriptor(int descriptor)
{
    OutputFile output = {.inherited = descriptor, .descriptor = -1};
    output.exists = fstat(descriptor, &output.old) == 0;
    return output;
}

// The descriptor that a path such as /dev/stdout ends in, or -1. Its file must be written through it, not replaced.
static int descriptor_named(const char *path)
{
    char prefix[32];
    size_t size = (size_t)snprintf(prefix, sizeof prefix, "/proc/%ld/fd/", (long)getpid());
    if (strncmp(path, prefix, size) != 0)
        return -1;
    char *end = NULL;
    long number = strtol(path + size, &end, 10);
    return *end || number > INT_MAX ? -1 : (int)number;
}

// Resolves the links in a path's folder, and in its last part if `links` says so. The file need not exist.
static char *resolve(const char *path, Links links)
{
    char *current = memory_copy_string(path);
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char *given = path_folder(current);
        char *folder = path_resolve_folder(given);
        char *resolved = folder ? path_join(folder, path_base(current)) : NULL;
        free(given);
        free(current);
        char link[PATH_MAX] = {0};
        bool is_link = resolved && links == LINKS_FOLLOWED && descriptor_named(resolved) < 0 &&
                       readlink(resolved, link, sizeof link - 1) > 0;
        current = is_link ? path_join(folder, link) : NULL;
        free(folder);
        if (!is_link)
            return resolved;
        free(resolved);
    }
    free(current);
    errno = ELOOP;
    return NULL;
}

bool output_file_find(OutputFile *output, const char *path, Links links, Error *error)
{
    *output = (OutputFile){.label = memory_copy_string(path), .inherited = -1, .descriptor = -1};
    if (!*path)
        return FAIL(error, STATUS_MODEL, "cannot write to a file whose name is empty");
    output->path = resolve(path, links);
    if (!output->path)
        return output_file_fail(output, "write", error);
    output->inherited = descriptor_named(output->path);
    output->exists = (links == LINKS_FOLLOWED ? stat : lstat)(output->path, &output->old) == 0;
    if (!output->exists && errno != ENOENT)
        return output_file_fail(output, "write", error);
    mode_t mode = output->exists ? output->old.st_mode : S_IFREG;
    const char *base = path_base(path);
    if (S_ISDIR(mode) || !*base || strcmp(base, ".") == 0 || strcmp(base, "..") == 0)
        return FAIL(error, STATUS_MODEL, "%s: cannot write: this is a folder (a directory); name a file in it", path);
    if (output->inherited >= 0 || !(S_ISREG(mode) || S_ISLNK(mode))) {
        free(output->path);
        output->path = NULL;
    }
    return true;
}

char *output_file_hidden_name(const char *folder)
{
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char name[80];
    snprintf(name, sizeof name, ".onnxhost-%ld-%lx%08lx-%u", (long)getpid(), (long)now.tv_sec, now.tv_nsec, count++);
    return path_join(folder, name);
}

static void stage(OutputFile *output, mode_t mode)
{
    // Missing folders are made only at the commit. Until then the nearest one that exists is on the same file system.
    char *folder = path_nearest_folder(output->path);
    // A file with no name can be given one only through /proc.
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (output->descriptor < 0) {
        output->temporary = output_file_hidden_name(folder);
        if (rollback_note(CHANGE_TEMPORARY, output->temporary, NULL, NULL))
            output->descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    }
    free(folder);
}

// Only root can give a file away, and not every file system has owners or access lists.
static bool copy_permissions(const OutputFile *output, const struct stat *like)
{
    static const char access_list[] = "system.posix_acl_access";
    mode_t mode = like->st_mode & PERMISSIONS;
    if (fchown(output->descriptor, like->st_uid, like->st_gid) != 0 &&
        fchown(output->descriptor, (uid_t)-1, like->st_gid) != 0)
        mode &= ~(mode_t)(S_ISUID | S_ISGID);
    char list[4096];
    ssize_t size = getxattr(output->path, access_list, list, sizeof list);
    if (size > 0)
        fsetxattr(output->descriptor, access_list, list, (size_t)size, 0);
    return fchmod(output->descriptor, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP;
}

bool output_file_open(OutputFile *output, const struct stat *like, Error *error)
{
    bool replaces = output->path && output->exists && S_ISREG(output->old.st_mode);
    if (replaces)
        like = &output->old;
    if (output->inherited >= 0)
        output->descriptor = fcntl(output->inherited, F_DUPFD_CLOEXEC, 3);
    else if (!output->path)
        output->descriptor = open(output->label, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    else if (!replaces || access(output->path, W_OK) == 0) // a rename would get past a read-only file
        stage(output, like ? 0600 : 0666);
    if (output->descriptor < 0)
        return output_file_fail(output, "write", error);
    return !output->path || !like || copy_permissions(output, like) ||
           output_file_fail(output, "set permissions", error);
}

void output_file_free(OutputFile *output)
{
    if (output->descriptor >= 0)
        close(output->descriptor);
    free(output->label);
    free(output->path);
    free(output->temporary);
    *output = (OutputFile){.inherited = -1, .descriptor = -1};
}
