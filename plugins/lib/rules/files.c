// Finding and reading rule files.
#include "rules.h"

enum {
    MOST_FILE_BYTES = 1 << 20
};

bool rules_read(oh_pass *pass, RuleSet *rules, const char *path)
{
    const char *text = oh_read_text(pass, path, MOST_FILE_BYTES);
    return text && rules_parse(pass, rules, path, text);
}
