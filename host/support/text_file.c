#include "support/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool text_file_load(const char *path, uint64_t most, Text *contents)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char block[4096];
    while (!feof(file) && !ferror(file) && contents->size <= most)
        text_append(contents, block, fread(block, 1, sizeof block, file));
    bool is_read = !ferror(file);
    int cause = errno;
    (void)fclose(file);
    errno = cause;
    return is_read;
}

static bool starts_with(Bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

char *text_file_decode(Arena *arena, Bytes bytes)
{
    if (starts_with(bytes, "\xEF\xBB\xBF"))
        bytes = (Bytes){bytes.data + 3, bytes.size - 3};
    if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)converter == -1)
            return NULL;
        size_t room = memory_product(bytes.size, 2);
        char *start = arena_alloc(arena, room);
        char *in = (char *)bytes.data;
        char *out = start;
        size_t converted = iconv(converter, &in, &bytes.size, &out, &room);
        iconv_close(converter);
        if (converted == (size_t)-1)
            return NULL;
        bytes = (Bytes){(const uint8_t *)start, (size_t)(out - start)};
    }
    char *text = arena_copy(arena, bytes.data, bytes.size);
    return strlen(text) == bytes.size ? text : NULL;
}

typedef struct Entry {
    const char *text; // NULL if it is not text
    uint64_t size;    // in the file, or more than was allowed
    bool is_cut;
    int cause; // an errno, or 0
} Entry;

static Entry load_entry(Arena *arena, const char *path, uint64_t most)
{
    Text contents = {0};
    Entry entry = {.cause = text_file_load(path, most, &contents) ? 0 : errno};
    entry.size = contents.size;
    entry.is_cut = contents.size > most;
    if (!entry.cause && !entry.is_cut)
        entry.text = text_file_decode(arena, (Bytes){(const uint8_t *)text_string(&contents), contents.size});
    text_free(&contents);
    return entry;
}

const char *text_files_get(TextFiles *files, const char *path, uint64_t most, Text *complaint)
{
    Arena *arena = &files->texts_by_path.arena;
    Entry **slot = (Entry **)map_slot(&files->texts_by_path, path, strlen(path));
    if (!*slot) {
        *slot = ARENA_NEW(arena, Entry);
        **slot = load_entry(arena, path, most);
        VECTOR_PUSH(&files->paths, arena_copy(arena, path, strlen(path)));
    }
    const Entry *entry = *slot;
    if (entry->cause)
        text_format(complaint, "cannot read it: %s", strerror(entry->cause));
    else if (entry->is_cut || entry->size > most)
        text_format(complaint, "the file can have at most %" PRIu64 " bytes", most);
    else if (!entry->text)
        text_append_string(complaint, "the file is " NOT_A_TEXT_FILE);
    return complaint->size ? NULL : entry->text;
}

void text_files_free(TextFiles *files)
{
    map_free(&files->texts_by_path);
    VECTOR_FREE(&files->paths);
}
