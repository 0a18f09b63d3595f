// Runs a job's steps in order, and those of a repeat in rounds until one changes nothing.
#ifndef HOST_DRIVER_SCHEDULE_H
#define HOST_DRIVER_SCHEDULE_H

#include "driver/job.h"

bool schedule_run(Job *job, Error *error);

#endif
