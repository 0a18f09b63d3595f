// ONNX files to the IR and back. Every failure is STATUS_MODEL, unless a plugin's producer is at fault, and its
// message names the file.
#ifndef HOST_IO_IO_H
#define HOST_IO_IO_H

#include "ir/model.h"
#include "support/side_file.h"

// Reads a file, or standard input if `path` is NULL, with every name resolved. Run verify_model() on the result.
Model *io_read_model(const char *path, Error *error);

// Reads bytes that outlive the model, which cannot refer to external data. `label` stands for the file in messages.
Model *io_read_memory(Bytes bytes, const char *label, Error *error);

typedef enum ValueInfoMode {
    VALUE_INFO_INFER, // an entry for each node output with a `type`
    VALUE_INFO_KEEP,
    VALUE_INFO_DROP,
} ValueInfoMode;

typedef enum ExternalMode {
    EXTERNAL_AUTO,
    EXTERNAL_ALWAYS,
    EXTERNAL_NEVER,
    EXTERNAL_REUSE,
} ExternalMode;

struct Claims; // see io/save/claims.h

typedef struct WriteOptions {
    const char *path; // NULL to write to `descriptor`, which may be -1 in a rehearsal
    int descriptor;
    ValueInfoMode value_info;
    ExternalMode external;
    SideFiles side_files;
    struct Claims *claims; // the files that must not be replaced besides the model's own, or NULL
    // If not NULL, it is asked before a byte is written, once the claims hold every output too.
    bool (*approve)(struct Claims *claims, const void *context, Error *error);
    const void *context;
    bool is_rehearsal;  // refuses what a write would refuse, and leaves no file
    bool show_progress; // on standard error, once writing has taken a second
} WriteOptions;

typedef struct WrittenFile {
    char *path; // NULL for `descriptor`
    uint64_t size;
} WrittenFile;

// What was written, the model first. Release it with io_written_free().
typedef VECTOR(WrittenFile) Written;

// Writes a sorted model after naming_finish(). On failure every existing file is as it was.
bool io_write_model(Model *model, const WriteOptions *options, Written *written, Error *error);
void io_written_free(Written *written);

// Writes one small file atomically, making missing folders.
bool io_write_file(const char *path, Bytes contents, Error *error);

// For a process that writes in a child which may die at any moment. Call the first before fork() and the second once
// the child has ended: it finishes or undoes what the child left half done, and is safe in a signal handler.
void io_prepare_cleanup(void);
void io_cleanup(void);

#endif
