// The changes that a write makes to folders, each noted before it is made. Settling the undo log finishes or undoes
// them, in this process or in its parent, wherever the writing stopped. All paths are absolute.
#ifndef HOST_IO_SAVE_ROLLBACK_H
#define HOST_IO_SAVE_ROLLBACK_H

#include <stdbool.h>
#include <sys/stat.h>

typedef enum Change {
    CHANGE_TEMPORARY, // `path` is made, and goes in any case
    CHANGE_FOLDER,    // `path` is made
    CHANGE_MOVED,     // `path` is renamed to `aside`
    CHANGE_COPIED,    // `path` is copied to `aside`, and then overwritten
    CHANGE_PLACED,    // `path` becomes `file`, whose name until then is `aside`, if it has one
    CHANGE_DECIDING,  // the same for the last file: once it is there the write has happened, and until then it has not
    CHANGE_OBSOLETE,  // `path`, which is `file`, goes once the write has happened
} Change;

// `aside` and `file` may be NULL. False, with errno set, if there is no room.
bool rollback_note(Change change, const char *path, const char *aside, const struct stat *file);

// Follows the step of a CHANGE_COPIED, CHANGE_PLACED or CHANGE_DECIDING, and returns whether the change was made. On a
// remote file system a rename can fail and still have taken place. It keeps errno.
bool rollback_confirm(bool has_succeeded);

// Notes a regular file that is written through an inherited descriptor, as after `> out.onnx`. Undoing cuts it back to
// `size`. A descriptor of -1 withdraws the note.
void rollback_note_appending(int descriptor, off_t size);

// Leaves the undo log empty. Safe in a signal handler.
void rollback_settle(void);

#endif
