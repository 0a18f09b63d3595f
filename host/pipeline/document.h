// JSON as people save it, with a byte-order mark, in UTF-16, with comments or trailing commas; and places within it.
#ifndef HOST_PIPELINE_DOCUMENT_H
#define HOST_PIPELINE_DOCUMENT_H

#include "support/arena.h"
#include "support/error.h"

#include <jansson.h>

// Where a value came from. The outermost place of a chain has a `source`; the others are a key or an index in `parent`.
typedef struct Place {
    const struct Place *parent;
    const char *source; // a file's path, or the flag that gave the value
    const char *text;   // a file's strict JSON, in which lines are counted; NULL for a flag
    const char *key;    // NULL for an item of a list
    size_t index;       // among the parent's items or keys
} Place;

// Parses a file's bytes and makes `place` its root. Release the result with json_decref(). Fails with STATUS_USAGE.
json_t *document_parse_file(Arena *arena, const char *path, Bytes bytes, Place *place, Error *error);

// The same for a value of any type that did not come from a file.
json_t *document_parse_text(Arena *arena, const char *text, const Place *place, Error *error);

// Places inside `parent`, in the arena. `key` must be in `object`.
const Place *place_of_item(Arena *arena, const Place *parent, size_t index);
const Place *place_of_key(Arena *arena, const Place *parent, json_t *object, const char *key);

// The file or the flag that a place is in. Each include of a file has a root of its own.
const Place *place_root(const Place *place);

// Puts "rocm.json:7: passes[1].params: " in front of the error's message. Returns false.
bool place_locate(const Place *place, Error *error);
#define FAIL_AT(place, error, ...) (error_set(error, STATUS_USAGE, __VA_ARGS__), place_locate(place, error), false)

// Fails with "expected ..., found ...".
bool place_expected(const Place *place, const char *expected, const json_t *found, Error *error);

// A path as it is meant at that place: relative to the file, if it came from one. "-" stays as it is.
const char *place_resolve(Arena *arena, const Place *place, const char *path);

// Whether it is a whole number, such as 31 or 31.0.
bool document_integer(const json_t *value, int64_t *integer);

// A list's items, where any other value stands for a list of one.
size_t document_count(const json_t *list);
json_t *document_item(Arena *arena, json_t *list, size_t index, const Place **place);

#endif
