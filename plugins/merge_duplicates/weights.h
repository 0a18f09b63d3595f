// Merges equal constants.
#ifndef MERGE_DUPLICATES_WEIGHTS_H
#define MERGE_DUPLICATES_WEIGHTS_H

#include "contents.h"

// Some equal constants stay apart. Each constant that equals another gets a tag, which is the same for all of them.
void weights_merge(oh_pass *pass, Contents *contents);

#endif
