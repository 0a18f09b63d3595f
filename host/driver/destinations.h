// Which files a job reads and writes, and whether the model, its text and the report may go where they are sent.
#ifndef HOST_DRIVER_DESTINATIONS_H
#define HOST_DRIVER_DESTINATIONS_H

#include "driver/job.h"
#include "io/save/claims.h"

// Sets the job's input and output, and checks where text is to go.
bool destinations_choose(Job *job, Error *error);

// Fails if an output would replace a file that it must not, or plainly cannot be written. It spares the user the wait
// for the passes; the writer looks again.
bool destinations_check(const Job *job, Error *error);

// The same for a report that goes to a file. The job may have ended at any point.
bool destinations_check_report(const Job *job, Error *error);

// WriteOptions' `approve`, for a Job: the report must not take the place of a file that is about to be written.
bool destinations_approve(Claims *claims, const void *job, Error *error);

// Fails if the model would go to a terminal.
bool destinations_check_terminal(const Job *job, Error *error);

#endif
