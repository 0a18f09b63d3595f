// A file is known by its inode, which sees through links and mounts, and an output also by its resolved path.
#include "io/save/claims.h"

#include "io/origin.h"

#include <string.h>

// Takes over the description. A file keeps its first.
static Claim *fill(Claims *claims, void **slot, Text *description, const void *holder)
{
    Arena *arena = &claims->by_identity.arena;
    if (!*slot)
        *slot = ARENA_NEW(arena, Claim);
    Claim *claim = *slot;
    claim->holder = !claim->description || claim->holder == holder ? holder : NULL;
    if (!claim->description)
        claim->description = arena_copy(arena, description->data, description->size);
    text_free(description);
    return claim;
}

static Claim *add_file(Claims *claims, const struct stat *status, Text description, const void *holder)
{
    FileKey key = file_key(status);
    return fill(claims, map_slot(&claims->by_identity, &key, sizeof key), &description, holder);
}

static Text describe(const char *name, const char *what)
{
    Text description = {0};
    text_format(&description, "%s, %s", name, what);
    return description;
}

static Claim *find_file(const Claims *claims, const struct stat *status)
{
    FileKey key = file_key(status);
    Claim *claim = map_get(&claims->by_identity, &key, sizeof key);
    return claim && claim->description ? claim : NULL;
}

void claims_add_input(Claims *claims, const char *path, const char *what, const void *holder)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        add_file(claims, &status, describe(path, what), holder);
}

void claims_add_descriptor(Claims *claims, int descriptor, const char *what)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        add_file(claims, &status, describe("the file of a redirection", what), NULL);
}

void claims_release(Claims *claims, const char *path, const void *holder)
{
    struct stat status;
    Claim *claim = path && stat(path, &status) == 0 ? find_file(claims, &status) : NULL;
    if (claim && claim->holder == holder)
        claim->description = NULL;
}

void claims_add_origin(Claims *claims, const ModelOrigin *origin)
{
    if (!origin || !origin->file)
        return;
    Claim *model = add_file(claims, &origin->file->status, describe(origin->file->path, "the input model"), NULL);
    model->is_input_model = model->is_part_of_model = true;
    for (size_t at = 0; at < origin->data_files.count; at++) {
        const Mapping *file = origin->data_files.items[at]->mapping;
        Text description = {0};
        text_format(&description, "the model's external data: %s is one of the input's data files", file->path);
        add_file(claims, &file->status, description, NULL)->is_part_of_model = true;
    }
}

// The regular file that is there now, behind a link if the output itself is one.
static bool find_present(const OutputFile *output, struct stat *status)
{
    *status = output->old;
    return output->exists && (!S_ISLNK(status->st_mode) || stat(output->path, status) == 0) && S_ISREG(status->st_mode);
}

Claim *claims_add_output(Claims *claims, const OutputFile *output, const char *what)
{
    if (output->path) {
        Text description = describe(output->label, what);
        fill(claims, map_slot(&claims->by_path, output->path, strlen(output->path)), &description, NULL);
    }
    if (!output->exists || !S_ISREG(output->old.st_mode))
        return NULL;
    return add_file(claims, &output->old, describe(output_file_name(output), what), NULL);
}

const Claim *claims_find(const Claims *claims, const OutputFile *output)
{
    struct stat status;
    const Claim *claim = find_present(output, &status) ? find_file(claims, &status) : NULL;
    return claim || !output->path ? claim : map_get(&claims->by_path, output->path, strlen(output->path));
}

Neighbour claims_find_user(Claims *claims, const OutputFile *output)
{
    struct stat status;
    if (!output->path || !find_present(output, &status))
        return (Neighbour){0};
    char *folder = path_folder(output->path);
    Neighbour user = neighbours_find_user(&claims->neighbours, folder, &status);
    free(folder);
    return user;
}

// Text of no known kind gives way to other text unless its name says what it is, as notes.md or pass.c does. A file
// called *.onnx gives way to a model whatever it holds: a failed download, say.
static bool may_replace(const OutputFile *output, Newcomer newcomer, FileKind old)
{
    if (old == FILE_EMPTY || old == newcomer.kind)
        return true;
    if (newcomer.is_side_file && old == FILE_SIDE)
        return true;
    if (newcomer.is_named_by_host)
        return old == FILE_JSON || old == FILE_BINARY || old == FILE_TEXT;
    if (newcomer.kind == FILE_MODEL)
        return file_is_named_as_model(output->label);
    return old == FILE_TEXT && file_is_named_as_output(output->path);
}

// Weights can look like text, but seldom enough that only a model which is seen to use such a file protects it.
static bool check_unused(Claims *claims, const OutputFile *output, Newcomer newcomer, FileKind old, Error *error)
{
    if (old != FILE_BINARY && old != FILE_TEXT && old != FILE_UNREADABLE)
        return true;
    Neighbour user = claims_find_user(claims, output);
    if (!user.path || (user.is_unexamined && old == FILE_TEXT))
        return true;
    if (user.is_unexamined)
        return FAIL(error, newcomer.refusal, "%s would replace %s, which may be a model's data: %s cannot be examined",
                    newcomer.subject, output->label, user.path);
    return FAIL(error, newcomer.refusal, "%s would replace the model's external data: %s is a data file of %s",
                newcomer.subject, output->label, path_base(user.path));
}

bool claims_admit(Claims *claims, const OutputFile *output, Newcomer newcomer, Error *error)
{
    const Claim *claim = claims_find(claims, output);
    // Several texts may follow each other in one redirection.
    if (claim && (output->path || claim->is_part_of_model || newcomer.kind == FILE_MODEL))
        return FAIL(error, newcomer.refusal, "%s would replace %s", newcomer.subject, claim->description);
    struct stat status;
    if (!output->path || !find_present(output, &status))
        return true;
    FileKind old = file_kind_of_path(output->path);
    if (!may_replace(output, newcomer, old))
        return FAIL(error, newcomer.refusal, "%s would replace %s, %s\n  name another file, or remove that one first",
                    newcomer.subject, output->label, file_kind_name(old));
    return check_unused(claims, output, newcomer, old, error);
}

bool claims_admit_model(Claims *claims, const OutputFile *output, Error *error)
{
    const Claim *claim = claims_find(claims, output);
    Newcomer model = {.subject = "the output model", .refusal = STATUS_MODEL, .kind = FILE_MODEL};
    // Text would lose its comments and its layout, so only a binary model is rewritten in place.
    bool is_in_place =
        claim && claim->is_input_model && (!output->path || file_kind_of_path(output->path) != FILE_TEXT_MODEL);
    return is_in_place || claims_admit(claims, output, model, error);
}

void claims_free(Claims *claims)
{
    map_free(&claims->by_identity);
    map_free(&claims->by_path);
    neighbours_free(&claims->neighbours);
}
