// The command line.
#ifndef HOST_DRIVER_OPTIONS_H
#define HOST_DRIVER_OPTIONS_H

#include "pipeline/request.h"
#include "support/arena.h"

// Fails with STATUS_USAGE at the first mistake, but reads on, so that a report can still be written. The request
// borrows from `arguments`, which end with NULL, and from the arena.
bool options_parse(char **arguments, Arena *arena, Request *request, Error *error);
void options_free(Request *request);

void options_append_usage(Text *text);

#endif
