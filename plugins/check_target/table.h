// A table of what one toolchain does with each operator. docs/target-tables.md has the format.
#ifndef CHECK_TARGET_TABLE_H
#define CHECK_TARGET_TABLE_H

#include "facts.h"
#include "lib/names.h"

typedef enum Verdict {
    TAKES,
    REFUSED,
    FALLS_BACK,
    WRONG,
    VERDICT_COUNT
} Verdict;

extern const char *const verdict_names[VERDICT_COUNT];

typedef struct Row {
    Verdict verdict;
    struct Condition *conditions;
    const char *where; // the conditions as text
    const char *cure;
    bool is_for_fixed; // it has the condition operands=fixed
    struct Row *next;  // of the same operator
} Row;

typedef struct Table {
    const char *toolchain;
    Names *rows;     // each operator's first
    oh_buffer facts; // of the node being matched
} Table;

// Reads a file, or an installed table by its name. False once it has failed the pass.
bool table_load(oh_pass *pass, const oh_setting *file, Table *table);

// The first row from `first` on whose conditions all hold for a node; NULL if there is none.
const Row *table_match(oh_pass *pass, Table *table, const Row *first, oh_node node);

#endif
