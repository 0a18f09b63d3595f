// A file is removed only if its mark proves that we wrote it for the model that is now replaced, and that nobody has
// edited it. A model that is rewritten in place may well still fit its side files, so they stay. What stays is named
// in a warning.
#include "io/save/leftovers.h"

#include "io/save/rollback.h"
#include "io/save/side_mark.h"
#include "support/path.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

static bool judge(Leftover *leftover, const char *suffix, const OutputFile *model, bool is_in_place)
{
    const OutputFile *file = &leftover->file;
    if (side_mark_is_intact(file->label, model->label)) {
        // Under another hard link the old model lives on.
        leftover->goes = model->exists && model->old.st_nlink == 1 && !is_in_place && access(file->path, W_OK) == 0;
        return true;
    }
    // Without an extension of its own, the output's name may be just the start of unrelated ones.
    if (*suffix != '.' || !strchr(path_base(model->label), '.'))
        return false;
    FileKind kind = file_kind_of_path(file->path);
    // With no mark, only JSON named as OUTPUT.KIND.json is taken for a side file. OUTPUT.json, a log and a checksum are
    // the user's own.
    bool looks_like_side_file =
        kind == FILE_JSON && strchr(suffix + 1, '.') && strcmp(strrchr(suffix, '.'), ".json") == 0;
    return kind == FILE_SIDE || (model->exists && looks_like_side_file);
}

static int compare_leftovers(const void *a, const void *b)
{
    return strcmp(((const Leftover *)a)->file.label, ((const Leftover *)b)->file.label);
}

Leftovers leftovers_find(const Claims *claims, const OutputFile *model, bool is_in_place)
{
    Leftovers leftovers = {0};
    if (!model->path)
        return leftovers;
    const char *name = path_base(model->label);
    size_t size = strlen(name);
    char *folder = path_folder(model->label);
    DIR *listing = opendir(folder);
    free(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, name, size) != 0 || !entry->d_name[size])
            continue;
        const char *suffix = entry->d_name + size;
        char *path = path_with_suffix(model->label, suffix);
        Leftover leftover = {0};
        Error ignored = {0};
        if (output_file_find(&leftover.file, path, LINKS_FOLLOWED, &ignored) && leftover.file.path &&
            leftover.file.exists && !claims_find(claims, &leftover.file) &&
            judge(&leftover, suffix, model, is_in_place))
            VECTOR_PUSH(&leftovers, leftover);
        else
            output_file_free(&leftover.file);
        error_free(&ignored);
        free(path);
    }
    if (listing)
        closedir(listing);
    if (leftovers.count)
        qsort(leftovers.items, leftovers.count, sizeof *leftovers.items, compare_leftovers);
    return leftovers;
}

void leftovers_note(const Leftovers *leftovers)
{
    for (size_t at = 0; at < leftovers->count; at++)
        if (leftovers->items[at].goes)
            rollback_note(CHANGE_OBSOLETE, leftovers->items[at].file.path, NULL, &leftovers->items[at].file.old);
}

void leftovers_warn(const Leftovers *leftovers, const char *model)
{
    for (size_t at = 0; at < leftovers->count; at++) {
        const OutputFile *file = &leftovers->items[at].file;
        if (access(file->path, F_OK) != 0)
            warning("%s is removed: a pass wrote it for the model that %s held before", file->label, model);
        else
            warning("%s is older than the new %s, and may not describe it", file->label, model);
    }
}

void leftovers_free(Leftovers *leftovers)
{
    for (size_t at = 0; at < leftovers->count; at++)
        output_file_free(&leftovers->items[at].file);
    VECTOR_FREE(leftovers);
}
