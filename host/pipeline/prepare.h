// From a request to a pipeline that is ready to run.
#ifndef HOST_PIPELINE_PREPARE_H
#define HOST_PIPELINE_PREPARE_H

#include "pipeline/pipeline.h"

// Makes the pipeline that a request describes, ready to run.
bool pipeline_prepare(Pipeline *pipeline, Catalog *catalog, const Request *request, Error *error);

#endif
