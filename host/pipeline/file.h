// The pipeline file: its keys, and the files that it includes.
#ifndef HOST_PIPELINE_FILE_H
#define HOST_PIPELINE_FILE_H

#include "pipeline/pipeline.h"

// Reads a file, or an installed pipeline by name, with all that it includes. It loads no plugin.
bool pipeline_read(Pipeline *pipeline, const char *word, Error *error);

// The same for a file's bytes.
bool pipeline_parse(Pipeline *pipeline, const char *path, Bytes bytes, Error *error);

#endif
