// What the user asked for. What was not given is NULL, 0 or empty.
#ifndef HOST_PIPELINE_REQUEST_H
#define HOST_PIPELINE_REQUEST_H

#include "support/error.h"
#include "support/memory.h"

typedef VECTOR(const char *) Strings;

typedef struct Request {
    const char *input, *output, *report; // "-" is standard input or output
    const char *pipeline;
    Strings passes, skipped, printed_after; // each may list several, with commas
    Strings settings;
    const char *stop_after;
    Strings plugins, plugin_folders;
    int value_info; // a ValueInfoMode
    int external;   // an ExternalMode
    double timeout;
    bool trust_value_info, remarks, dry_run, print, info, no_fork, quiet, verbose, list_passes, version;
    const char *help; // a pass, or "" for the program
} Request;

#endif
