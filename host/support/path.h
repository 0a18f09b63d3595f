// File names. A result that is a string is the caller's to free.
#ifndef HOST_SUPPORT_PATH_H
#define HOST_SUPPORT_PATH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// What follows the last slash.
const char *path_base(const char *path);

// What precedes the last slash; "." if there is none.
char *path_folder(const char *path);

// `name` within `folder`, or `name` itself if it is absolute.
char *path_join(const char *folder, const char *name);
char *path_with_suffix(const char *path, const char *suffix);

// Whether `path` lies below `folder`. Both have their links resolved.
bool path_is_within(const char *path, const char *folder);

// The absolute name of a folder with its links resolved, as far as it exists. NULL, with errno set, on failure.
char *path_resolve_folder(const char *folder);

// The nearest folder above `path` that exists.
char *path_nearest_folder(const char *path);

// Whether two paths, which may be NULL or not exist yet, lead to the same regular file.
bool path_is_same_file(const char *a, const char *b);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// A file's identity, as the key of a Map.
typedef struct FileKey {
    uint64_t device, inode;
} FileKey;

static inline FileKey file_key(const struct stat *status)
{
    return (FileKey){status->st_dev, status->st_ino};
}

#endif
