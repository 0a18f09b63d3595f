// Which files a job reads and writes, and whether the text of --report or --print may go where it is sent.
#ifndef HOST_DRIVER_DESTINATIONS_H
#define HOST_DRIVER_DESTINATIONS_H

#include "driver/job.h"

// Sets the job's input and output, and calls destinations_check_text().
bool destinations_choose(Job *job, Error *error);

// Fails if text would replace a file that it must not, or if the report plainly cannot be written.
bool destinations_check_text(const Job *job, Error *error);
// The same for a report that goes to a file. The job may have ended at any point.
bool destinations_check_report(const Job *job, Error *error);

// Fails if the model would go to a terminal.
bool destinations_check_terminal(const Job *job, Error *error);

#endif
