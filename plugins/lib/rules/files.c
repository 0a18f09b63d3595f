// Finding and reading rule files.
#include "rules.h"

#include <unistd.h>

enum {
    MOST_FILE_BYTES = 1 << 20
};

const char *rules_find_installed(oh_pass *pass, const char *file)
{
    for (int32_t index = 0; oh_data_folder(pass, index); index++) {
        const char *places[] = {"%s/%s", "%s/rules/%s"};
        for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
            const char *path = oh_format(pass, places[place], oh_data_folder(pass, index), file);
            if (access(path, F_OK) == 0)
                return path;
        }
    }
    return NULL;
}

bool rules_read(oh_pass *pass, RuleSet *rules, const char *path)
{
    const char *text = oh_read_text(pass, path, MOST_FILE_BYTES);
    return text && rules_parse(pass, rules, path, text);
}
