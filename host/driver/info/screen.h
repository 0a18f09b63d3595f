// What --info prints.
#ifndef HOST_DRIVER_INFO_SCREEN_H
#define HOST_DRIVER_INFO_SCREEN_H

#include "driver/job.h"

// The job's surveys, side by side if it has two.
bool screen_show(const Job *job, Error *error);

#endif
