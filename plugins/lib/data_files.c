#include "data_files.h"

#include <glob.h>
#include <unistd.h>

const char *data_file_installed(oh_pass *pass, const char *subfolder, const char *file)
{
    for (int32_t index = 0; oh_data_folder(pass, index); index++) {
        const char *folder = oh_data_folder(pass, index);
        const char *paths[] = {oh_format(pass, "%s/%s", folder, file),
                               oh_format(pass, "%s/%s/%s", folder, subfolder, file)};
        for (size_t place = 0; place < sizeof paths / sizeof *paths; place++)
            if (access(paths[place], F_OK) == 0)
                return paths[place];
    }
    return NULL;
}

static const char *installed_names(oh_pass *pass, const char *subfolder, const char *suffix)
{
    oh_buffer installed = {0};
    for (int32_t index = 0; oh_data_folder(pass, index); index++) {
        glob_t found = {0};
        glob(oh_format(pass, "%s/*%s", oh_data_folder(pass, index), suffix), 0, NULL, &found);
        glob(oh_format(pass, "%s/%s/*%s", oh_data_folder(pass, index), subfolder, suffix), GLOB_APPEND, NULL, &found);
        for (size_t at = 0; at < found.gl_pathc; at++) {
            const char *name = strrchr(found.gl_pathv[at], '/') + 1;
            oh_append_text(pass, &installed, ", ", oh_format(pass, "%.*s", (int)(strlen(name) - strlen(suffix)), name));
        }
        globfree(&found);
    }
    return oh_buffer_text(&installed);
}

// A name with no folder and no dot is an installed file's, so that a stray file of that name changes nothing.
const char *data_file_find(oh_pass *pass, const oh_setting *file, const char *subfolder, const char *suffix,
                           const char *kind)
{
    const char *name = file->written, *path = NULL;
    if (strchr(name, '/'))
        return file->text;
    if (!strchr(name, '.'))
        path = data_file_installed(pass, subfolder, oh_format(pass, "%s%s", name, suffix));
    if (!path)
        path = access(file->text, F_OK) == 0 ? file->text : *name ? data_file_installed(pass, subfolder, name) : NULL;
    if (!path)
        oh_fail(pass, "there is no %s '%s'; the installed ones are: %s", kind, name,
                installed_names(pass, subfolder, suffix));
    return path;
}
