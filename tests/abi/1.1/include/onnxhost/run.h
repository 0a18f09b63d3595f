// A run of a pass: its parameters, its memory, and what it reports.
#ifndef ONNXHOST_RUN_H
#define ONNXHOST_RUN_H

#include "abi.h"

// A parameter's value: the user's, else the default, else NULL.
// Memory: the host owns the setting and its strings, which last until the callback returns.
// Fails: if the pass did not declare `name`, or in a shape rule.
static inline const oh_setting *oh_param(oh_pass *pass, const char *name)
{
    return pass->api->param(pass, name);
}

// Zeroed memory, aligned for any scalar. Never NULL.
// Memory: the host frees it when the callback returns.
// Fails: never, even after another call did; if memory runs out, the host exits with 1.
static inline void *oh_alloc(oh_pass *pass, uint64_t size)
{
    return pass->api->alloc(pass, size);
}

// What oh_set_tag() attached to a handle during this callback, or NULL. The handle may be stale.
// Memory: the host never looks behind the pointer.
// Fails: on a bad handle.
static inline void *oh_tag(oh_pass *pass, oh_object object)
{
    return pass->api->tag(pass, object);
}

// Attaches a pointer to any handle, even a stale one. It is not a change to the model. A handle has one tag, which
// belongs to the pass: the SDK's helpers leave it alone, and other shared code should use oh_remember().
// Memory: the host keeps the pointer until the callback returns, and never looks behind it.
// Fails: on a bad handle.
static inline void oh_set_tag(oh_pass *pass, oh_object object, void *tag)
{
    pass->api->set_tag(pass, object, tag);
}

// What oh_remember() stored under these bytes during this callback, or NULL.
// Memory: the host never looks behind the pointer.
// Fails: on a NULL key that has a size.
static inline void *oh_recall(oh_pass *pass, const void *key, uint64_t key_size)
{
    return pass->api->recall(pass, key, key_size);
}

// Stores a pointer under a key. Keys that begin with the handle of a node or a graph belong to the SDK's helpers; a
// string without its NUL is never one. All code of a callback shares the rest, so what several passes use should begin
// its keys with the address of something of its own.
// Memory: the host copies the key, and keeps the pointer until the callback returns.
// Fails: on a NULL key that has a size.
static inline void oh_remember(oh_pass *pass, const void *key, uint64_t key_size, void *item)
{
    pass->api->remember(pass, key, key_size, item);
}

// Leaves some bytes, which may hold handles, for the later runs of this pass in the pipeline.
// Memory: the host copies the bytes.
// Fails: on NULL data that has a size, or outside `run`.
static inline void oh_keep(oh_pass *pass, const void *data, uint64_t size)
{
    pass->api->keep(pass, data, size);
}

// What an earlier run of this pass last gave to oh_keep(), aligned for handles; empty if none did.
// Memory: the host owns the bytes, which last until the callback returns.
// Fails: outside `run`.
static inline oh_bytes oh_kept(oh_pass *pass)
{
    return pass->api->kept(pass);
}

// Reports a message of one of the kinds from OH_APPLIED on; oh_applied() and its kin are the short
// forms. `node` may be NULL or stale. The host escapes every %s argument, so names from a model are safe to pass. The
// summary groups remarks by their format, so give each reason a string literal of its own.
// Fails: on a bad handle, a NULL format or an unknown kind. A shape rule may use only OH_FAILURE, OH_MISUSE and
// OH_CONTRADICTION, and nothing else may use the last.
static inline void oh_say(oh_pass *pass, int32_t kind, oh_node node, const char *format, va_list arguments)
{
    pass->api->say(pass, kind, node, format, arguments);
}

// Whether a call has failed. From then on every call but oh_param() and oh_alloc() does nothing, leaves its buffers as
// they are and returns 0 or NULL (a name or a type's text is "", a rank -1), and every walk ends.
// Fails: never.
static inline int32_t oh_failed(oh_pass *pass)
{
    return pass->api->failed(pass);
}

// Puts a JSON value into this run's `results` in the report, replacing one with that key.
// Fails: if the key is NULL or the value is not JSON, or outside `run`.
static inline void oh_set_result(oh_pass *pass, const char *key, const char *json)
{
    pass->api->set_result(pass, key, json);
}

// `text` as a JSON string with its quotes, valid whatever bytes it has.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on NULL.
static inline const char *oh_json_string(oh_pass *pass, const char *text)
{
    return pass->api->json_string(pass, text);
}

// Has the host write a copy of `data` together with the model: to `path`, or if that is NULL or empty, to the output's
// path followed by `suffix`. A later call with the same destination replaces it.
// Memory: the host copies the data.
// Fails: on NULL data that has a size; without a path, if the suffix is missing or has a '/'; or outside `run`.
static inline void oh_side_file(oh_pass *pass, const char *path, const char *suffix, const void *data, uint64_t size)
{
    pass->api->side_file(pass, path, suffix, data, size);
}

// How unlike two names are, for suggesting the nearest one: 0 if they are equal, 1 if only the case differs, and more
// for each edit.
// Fails: on NULL.
static inline int32_t oh_name_distance(oh_pass *pass, const char *a, const char *b)
{
    return pass->api->name_distance(pass, a, b);
}

#if OH_ABI_LEVEL >= 2

// oh_say() for a finished text, such as a compiler's message, and for a language that has no va_list. The host escapes
// all of it. The summary groups remarks that have the same text.
// Level: 2.
// Fails: as oh_say() does.
static inline void oh_say_text(oh_pass *pass, int32_t kind, oh_node node, const char *text)
{
    pass->api->say_text(pass, kind, node, text);
}

// One of the folders where pipelines and their data files are looked for, in the order of the search: those of
// ONNXHOST_PIPELINE_PATH, the host's own, then those where vendors have installed theirs. NULL past the last.
// Level: 2.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a negative index, or in a shape rule.
static inline const char *oh_data_folder(oh_pass *pass, int32_t index)
{
    return pass->api->data_folder(pass, index);
}

// The text of a file that a user wrote, as UTF-8 with no byte-order mark; the file may be UTF-16 with one. Line ends
// stay as they are. A path is read once in a job, so it may be a pipe, and no output may then replace the file.
// Level: 2.
// Memory: the host owns the string, which lasts until the callback returns.
// Fails: on a NULL path, or in a shape rule. A file that cannot be read, is not text or has over `most_bytes` fails the
// pass as oh_fail() does, naming the file. The result is then NULL.
static inline const char *oh_read_text(oh_pass *pass, const char *path, uint64_t most_bytes)
{
    return pass->api->read_text(pass, path, most_bytes);
}

// What the latest run of a pass gave to oh_set_result() under a key; NULL if that pass has not run or gave none. It
// reads like a parameter. An array has the type OH_PARAM_LIST and an object OH_PARAM_MAP, with no type of item added,
// and null has the type 0.
// Level: 2.
// Memory: the host owns the setting and its strings, which last until the callback returns.
// Fails: on NULL, or outside `run`.
static inline const oh_setting *oh_result_of(oh_pass *pass, const char *pass_name, const char *key)
{
    return pass->api->result_of(pass, pass_name, key);
}

#endif

#endif
