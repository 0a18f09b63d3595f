// Small files that people type, such as pipelines and rules.
#ifndef HOST_SUPPORT_TEXT_FILE_H
#define HOST_SUPPORT_TEXT_FILE_H

#include "support/memory.h"
#include "support/table.h"
#include "support/text.h"

// Appends the bytes of a file, which may be a pipe, and stops soon after `most`. False with errno set on failure.
bool text_file_load(const char *path, uint64_t most, Text *contents);

// The bytes as UTF-8 without a byte-order mark, followed by a NUL. NULL if they are not text.
char *text_file_decode(Arena *arena, Bytes bytes);

// What to say where that gives NULL.
#define NOT_A_TEXT_FILE "neither UTF-8 text nor UTF-16 with a byte-order mark"

// The files that a job's passes have read. A zeroed one is empty.
typedef struct TextFiles {
    Map texts_by_path;
    VECTOR(const char *) paths; // also those that were refused
} TextFiles;

// A file's text, which is read the first time only. NULL on failure, with the cause appended to `complaint`.
const char *text_files_get(TextFiles *files, const char *path, uint64_t most, Text *complaint);
void text_files_free(TextFiles *files);

#endif
