// The check of each node against a toolchain's table.
#ifndef CHECK_TARGET_OBJECTIONS_H
#define CHECK_TARGET_OBJECTIONS_H

#include "table.h"

// Warns once for each row that objects to a node, or if `is_strict` records that as a problem. False if it did so.
bool objections_check(oh_pass *pass, Table *table, bool is_strict);

// Puts the facts of each node into the report.
void objections_describe(oh_pass *pass);

#endif
