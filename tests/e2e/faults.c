// Preloaded into the host, to make one of its calls to the system go wrong.
//
//   FAULT_AT      the number of the call, from 1, over all the functions below and over the host's child too
//   FAULT_CALL    if set, only calls of this function count
//   FAULT_KIND    "error": the call fails. "full": so does each later one that needs room on the disk.
//                 "crash": its process is killed. "kill": every process of the host is. "interrupt": Ctrl-C.
//                 "shrink": the file FAULT_FILE is cut to nothing. "slow": the call takes over a second.
//   FAULT_MARK    a folder that is made once the fault has happened
//   FAULT_MOUNT   the kind of file system, as any of these words:
//                 "plain": it has no O_TMPFILE, fallocate or copy_file_range, and writes are short.
//                 "copying": a rename makes a copy, with a new inode. "linkless", "renameless": it lacks that call.
//                 "bound": each existing file with ".onnx" at the end of its name is a mount point.
//                 "direct": it has no shared mappings. "opaque": the file FAULT_FILE cannot be opened.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long *calls;
static pid_t first_process;

__attribute__((constructor)) static void start(void)
{
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    first_process = getpid();
    (void)signal(SIGINT, SIG_DFL); // a shell has it ignored in tests that run in the background
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool kind_is(const char *kind)
{
    return strcmp(setting("FAULT_KIND"), kind) == 0;
}

static void signal_host(int number)
{
    kill(first_process, number);
    kill(getpid(), number);
}

// Whether the call is to fail, with errno set.
static bool strikes(const char *call, bool needs_room)
{
    if (!calls || (*setting("FAULT_CALL") && strcmp(setting("FAULT_CALL"), call) != 0))
        return false;
    long number = ++*calls;
    long chosen = strtol(setting("FAULT_AT"), NULL, 10);
    if (number == chosen) {
        syscall(SYS_mkdirat, AT_FDCWD, setting("FAULT_MARK"), 0777);
        if (kind_is("crash"))
            kill(getpid(), SIGKILL);
        if (kind_is("kill") || kind_is("interrupt"))
            signal_host(kind_is("kill") ? SIGKILL : SIGINT);
        if (kind_is("shrink") && truncate(setting("FAULT_FILE"), 0) != 0)
            abort();
        if (kind_is("slow"))
            usleep(1100 * 1000);
    }
    errno = kind_is("full") ? ENOSPC : EIO;
    return kind_is("full") ? needs_room && number >= chosen : kind_is("error") && number == chosen;
}

// Whether the file system is of this kind, and so refuses the call with `cause`.
static bool mount_is(const char *kind, int cause)
{
    errno = cause;
    return strstr(setting("FAULT_MOUNT"), kind);
}

static bool is_unsupported(void)
{
    return mount_is("plain", EOPNOTSUPP);
}

static bool is_opaque(const char *path)
{
    return strstr(path, setting("FAULT_FILE")) && mount_is("opaque", EIO);
}

static bool is_bound(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".onnx") == 0 && access(path, F_OK) == 0 && mount_is("bound", EBUSY);
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's own names are reserved ones.

int open64(const char *path, int flags, ...)
{
    bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    bool creates = is_unnamed || flags & O_CREAT;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (is_opaque(path))
        return -1;
    return (is_unnamed && is_unsupported()) || strikes("open", creates) ? -1 : NEXT(open64)(path, flags, mode);
}

// Messages, and the host's talk with its child, are left alone.
static bool is_file(int descriptor)
{
    struct stat status;
    return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    if (!is_file(descriptor))
        return NEXT(write)(descriptor, data, size);
    return strikes("write", true) ? -1
                                  : NEXT(write)(descriptor, data, size > 100000 && is_unsupported() ? 100000 : size);
}

ssize_t copy_file_range(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t size, unsigned flags)
{
    if (strikes("copy_file_range", true) || is_unsupported())
        return -1;
    return NEXT(copy_file_range)(from, from_offset, to, to_offset, size, flags);
}

int fallocate64(int descriptor, int mode, off64_t offset, off64_t size)
{
    return is_unsupported() || strikes("fallocate", true) ? -1 : NEXT(fallocate64)(descriptor, mode, offset, size);
}

void *mmap64(void *address, size_t size, int protection, int flags, int descriptor, off64_t offset)
{
    if (descriptor >= 0 && (strikes("mmap", false) || (flags & MAP_SHARED && mount_is("direct", ENODEV))))
        return MAP_FAILED;
    return NEXT(mmap64)(address, size, protection, flags, descriptor, offset);
}

int close(int descriptor)
{
    bool fails = is_file(descriptor) && strikes("close", false);
    int result = NEXT(close)(descriptor);
    return fails ? -1 : result;
}

int fsync(int descriptor)
{
    return strikes("fsync", true) ? -1 : NEXT(fsync)(descriptor);
}

int fchmod(int descriptor, mode_t mode)
{
    return strikes("fchmod", false) ? -1 : NEXT(fchmod)(descriptor, mode);
}

int mkdir(const char *path, mode_t mode)
{
    return strikes("mkdir", true) ? -1 : NEXT(mkdir)(path, mode);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return strikes("linkat", true) || mount_is("linkless", EPERM)
               ? -1
               : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

// As an object store does it: the copy appears at once, and the original goes in a second step, which may fail.
static int rename_by_copy(const char *from, const char *to)
{
    struct stat status;
    int source = NEXT(open64)(from, O_RDONLY);
    if (source < 0 || fstat(source, &status) != 0)
        return -1;
    int copy = NEXT(open64)(".copy", O_WRONLY | O_CREAT | O_EXCL, status.st_mode);
    if (sendfile(copy, source, NULL, (size_t)status.st_size) != status.st_size || NEXT(rename)(".copy", to) != 0)
        abort();
    NEXT(close)(source);
    NEXT(close)(copy);
    return strikes("rename", false) ? -1 : NEXT(unlink)(from);
}

int rename(const char *from, const char *to)
{
    if (strikes("rename", false) || mount_is("renameless", ENOSYS) || is_bound(from) || is_bound(to))
        return -1;
    return mount_is("copying", 0) ? rename_by_copy(from, to) : NEXT(rename)(from, to);
}

// A failure to remove a file can only leave it behind, so this call is a moment for the other faults alone.
int unlink(const char *path)
{
    if (!kind_is("error"))
        strikes("unlink", false);
    return NEXT(unlink)(path);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
