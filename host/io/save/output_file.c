// Finding and opening outputs. A staged file is made with O_TMPFILE, so nothing is left of it however the process
// ends; where the file system cannot do that, it gets a hidden name, which the undo log removes.
#include "io/save/output_file.h"

#include "io/save/copy.h"
#include "io/save/rollback.h"
#include "support/mapping.h"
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
    int cause = errno;
    if (error->status == STATUS_OK)
        error->is_silent = cause == EPIPE && output->inherited >= 0;
    error_set(error, STATUS_MODEL, "%s: cannot %s: %s", output_file_name(output), action, strerror(cause));
    errno = cause;
    return false;
}

OutputFile output_file_of_descriptor(int descriptor)
{
    OutputFile output = {.inherited = descriptor, .descriptor = -1};
    output.exists = fstat(descriptor, &output.old) == 0;
    return output;
}

// The descriptor that a path with a resolved folder stands for, or -1. Its file must be written through it, not
// replaced. In a PID namespace /proc/self need not be named after getpid().
static int descriptor_named(const char *path)
{
    static const char *const tables[] = {"/proc/self/fd", "/proc/thread-self/fd"};
    const char *base = path_base(path);
    if (!*base || base[strspn(base, "0123456789")] || strtol(base, NULL, 10) > INT_MAX)
        return -1;
    char *folder = path_folder(path);
    bool is_descriptor = false;
    for (size_t at = 0; at < COUNT_OF(tables) && !is_descriptor; at++) {
        char *table = path_resolve_folder(tables[at]);
        is_descriptor = table && strcmp(table, folder) == 0;
        free(table);
    }
    free(folder);
    return is_descriptor ? (int)strtol(base, NULL, 10) : -1;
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

int output_file_descriptor_named(const char *path)
{
    char *resolved = resolve(path, LINKS_FOLLOWED);
    int descriptor = resolved ? descriptor_named(resolved) : -1;
    free(resolved);
    return descriptor;
}

static bool is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 && status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static bool examine(OutputFile *output, Links links)
{
    if (output->inherited < 0) {
        output->exists = (links == LINKS_FOLLOWED ? stat : lstat)(output->path, &output->old) == 0;
        return output->exists || errno == ENOENT;
    }
    // One that is closed on exec is not the caller's, but a file that we opened ourselves.
    errno = EBADF;
    output->exists = fcntl(output->inherited, F_GETFD) == 0 && fstat(output->inherited, &output->old) == 0;
    return output->exists;
}

bool output_file_find(OutputFile *output, const char *path, Links links, Error *error)
{
    *output = (OutputFile){.label = memory_copy_string(path), .inherited = -1, .descriptor = -1};
    if (!*path) {
        error_set(error, STATUS_MODEL, "cannot write to a file whose name is empty");
        return errno = ENOENT, false;
    }
    output->path = resolve(path, links);
    if (output->path)
        output->inherited = descriptor_named(output->path);
    if (!output->path || !examine(output, links))
        return output_file_fail(output, "write", error);
    mode_t mode = output->exists ? output->old.st_mode : S_IFREG;
    const char *base = path_base(path);
    if (S_ISDIR(mode) || !*base || strcmp(base, ".") == 0 || strcmp(base, "..") == 0) {
        error_set(error, STATUS_MODEL, "%s: cannot write: this is a folder (a directory); name a file in it", path);
        return errno = EISDIR, false;
    }
    if (output->inherited >= 0 || !(S_ISREG(mode) || S_ISLNK(mode))) {
        free(output->path);
        output->path = NULL;
    }
    output->is_fixed = output->path && output->exists && is_mount_point(output->path);
    return true;
}

// Missing folders are made only at the commit. Until then the nearest one that exists is on the same file system. A
// mounted file is copied into, so it can do without its folder, which in a container is often read-only.
static char *staging_folder(const OutputFile *output)
{
    char *folder = path_nearest_folder(output->path);
    if (!output->is_fixed || access(folder, W_OK) == 0)
        return folder;
    free(folder);
    return memory_copy_string(mapping_temporary_folder());
}

bool output_file_is_writable(const OutputFile *output)
{
    if (output->inherited >= 0)
        return errno = EBADF, (fcntl(output->inherited, F_GETFL) & O_ACCMODE) != O_RDONLY;
    // A rename would get past a read-only file.
    if (output->exists && !S_ISLNK(output->old.st_mode) && access(output->label, W_OK) != 0)
        return false;
    char *folder = output->path ? staging_folder(output) : NULL;
    bool is_writable = !folder || access(folder, W_OK) == 0;
    free(folder);
    return is_writable;
}

char *output_file_hidden_name(const OutputFile *output)
{
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char name[80];
    snprintf(name, sizeof name, ".onnxhost-%ld-%lx%08lx-%u", (long)getpid(), (long)now.tv_sec, now.tv_nsec, count++);
    char *folder = staging_folder(output);
    char *path = path_join(folder, name);
    free(folder);
    return path;
}

static int open_named(OutputFile *output, mode_t mode)
{
    free(output->temporary);
    output->temporary = output_file_hidden_name(output);
    if (!rollback_note(CHANGE_TEMPORARY, output->temporary, NULL, NULL))
        return -1;
    return open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
}

static void stage(OutputFile *output, mode_t mode)
{
    char *folder = staging_folder(output);
    // A file with no name can be given one only through /proc.
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (output->descriptor < 0)
        output->descriptor = open_named(output, mode);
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
    return fchmod(output->descriptor, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS;
}

bool output_file_open(OutputFile *output, const struct stat *like, Error *error)
{
    if (output->path && output->exists && S_ISREG(output->old.st_mode))
        like = &output->old;
    if (!output_file_is_writable(output))
        return output_file_fail(output, "write", error);
    if (output->inherited >= 0)
        output->descriptor = fcntl(output->inherited, F_DUPFD_CLOEXEC, 3);
    else if (!output->path)
        output->descriptor = open(output->label, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    else
        stage(output, like ? 0600 : 0666);
    if (output->descriptor < 0)
        return output_file_fail(output, "write", error);
    return !output->path || !like || copy_permissions(output, like) ||
           output_file_fail(output, "set permissions", error);
}

bool output_file_copy_to_name(OutputFile *output)
{
    struct stat status;
    int unnamed = output->descriptor;
    output->descriptor = fstat(unnamed, &status) == 0 ? open_named(output, 0600) : -1;
    bool copied = output->descriptor >= 0 && copy_permissions(output, &status);
    if (copied) {
        copied = copy_and_close(unnamed, output->descriptor);
        output->descriptor = -1;
    }
    close(unnamed);
    return copied;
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
