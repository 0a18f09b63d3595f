// --set PASS.PARAM=VALUE and PASS.PARAM+=VALUE.
#ifndef HOST_PIPELINE_SETTINGS_H
#define HOST_PIPELINE_SETTINGS_H

#include "pipeline/pipeline.h"

// Changes the steps' parameters. It warns, once for each parameter, where one flag undoes what another gave.
bool settings_apply(Pipeline *pipeline, const Strings *settings, Error *error);

#endif
