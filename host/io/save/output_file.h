// A place to write to. A regular file is staged: written under no name, and put in place with the others by
// commit_files(). Anything else, such as a pipe or a device, is written directly.
#ifndef HOST_IO_SAVE_OUTPUT_FILE_H
#define HOST_IO_SAVE_OUTPUT_FILE_H

#include "support/error.h"

#include <sys/stat.h>

typedef struct OutputFile {
    char *label; // the path as it was given; NULL for a descriptor
    char *path;  // of a staged file: absolute, with links resolved; else NULL
    bool exists; // whether `old` describes what is there now
    struct stat old;
    bool is_fixed; // whether it cannot be renamed, as a file that is a mount point, and so is overwritten
    bool is_set_aside;
    int inherited;   // the caller's descriptor that it stands for, or -1
    int descriptor;  // -1 until it is opened
    char *temporary; // the staged file's name, once it has one
} OutputFile;

typedef enum Links {
    LINKS_FOLLOWED,
    LINKS_REPLACED,
} Links;

// Looks at the path and changes nothing. Free the output even if this fails, which also sets errno.
bool output_file_find(OutputFile *output, const char *path, Links links, Error *error);
OutputFile output_file_of_descriptor(int descriptor);

// The descriptor that a path such as /dev/stderr leads to, or -1.
int output_file_descriptor_named(const char *path);

// Whether the permissions let it be written; if not, errno says why. It changes nothing.
bool output_file_is_writable(const OutputFile *output);

// For messages.
const char *output_file_name(const OutputFile *output);

// A staged file gets the permissions of the file that it replaces, else those of `like` if that is not NULL.
bool output_file_open(OutputFile *output, const struct stat *like, Error *error);

// Records that `action` failed as errno says, and returns false.
bool output_file_fail(const OutputFile *output, const char *action, Error *error);

// A new hidden name on the output's file system, for the caller to free.
char *output_file_hidden_name(const OutputFile *output);

// Gives a staged file that has no name a `temporary` one by copying it, for a file system without hard links.
bool output_file_copy_to_name(OutputFile *output);
void output_file_free(OutputFile *output);

// What is to be put in place together.
typedef struct Commit {
    OutputFile *const *outputs; // the staged ones, in order; the last decides
    size_t count;
    bool withdraws_last; // whether the file that the last replaces must go before any other is touched
    bool removes_files;  // whether the undo log has obsolete files
} Commit;

// Signals wait until it is over. After any failure, here or before, call rollback_settle().
bool commit_files(const Commit *commit, Error *error);

#endif
