// What a file is, judged by its first bytes, so that a slip on the command line does not cost a file of another kind.
#ifndef HOST_IO_SAVE_FILE_KIND_H
#define HOST_IO_SAVE_FILE_KIND_H

#include "support/text.h"

typedef enum FileKind {
    FILE_EMPTY,
    FILE_UNREADABLE,
    FILE_MODEL,
    FILE_PROGRAM,
    FILE_TEXT_MODEL,
    FILE_RULES,
    FILE_PIPELINE,
    FILE_REPORT,
    FILE_SIDE, // one of the three below that bears the mark of side_mark.h
    FILE_JSON,
    FILE_BINARY,
    FILE_TEXT,
} FileKind;

FileKind file_kind_of_bytes(Bytes contents);

// The path must lead to a regular file.
FileKind file_kind_of_path(const char *path);

// Such as "a pipeline file".
const char *file_kind_name(FileKind kind);

// Whether a name ends in ".onnx", in any case.
bool file_is_named_as_model(const char *path);

// Whether a name has no extension, or one that people give to a program's text output, such as ".log".
bool file_is_named_as_output(const char *path);

#endif
