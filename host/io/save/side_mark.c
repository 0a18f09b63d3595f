#include "io/save/side_mark.h"

#include "support/mapping.h"
#include "support/path.h"
#include "support/table.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>

static const char attribute[] = "user.onnxhost.side_file";

static uint64_t fingerprint(const char *path, const char *model, Bytes contents)
{
    uint64_t hash = hash_bytes(path_base(model), strlen(path_base(model)), 0);
    hash = hash_bytes(path_base(path), strlen(path_base(path)), hash);
    return hash_bytes(contents.data, contents.size, hash);
}

void side_mark_put(int descriptor, const char *path, const char *model, Bytes contents)
{
    uint64_t mark = model ? fingerprint(path, model, contents) : 0;
    fsetxattr(descriptor, attribute, &mark, sizeof mark, 0);
}

bool side_mark_is_present(const char *path)
{
    return getxattr(path, attribute, NULL, 0) > 0;
}

bool side_mark_is_intact(const char *path, const char *model)
{
    uint64_t mark = 0;
    if (lgetxattr(path, attribute, &mark, sizeof mark) != sizeof mark || !mark)
        return false;
    Error ignored = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Mapping *file = descriptor < 0 ? NULL : mapping_open(descriptor, path, &ignored);
    error_free(&ignored);
    bool is_intact = file && mark == fingerprint(path, model, file->bytes);
    if (file)
        mapping_close(file);
    return is_intact;
}
