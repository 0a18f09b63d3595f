// The files that a job reads, none of which an output may replace.
#ifndef HOST_DRIVER_INPUTS_H
#define HOST_DRIVER_INPUTS_H

#include "driver/job.h"
#include "io/save/claims.h"

// Those that are known so far: the job may have ended at any point. Release them with claims_free().
Claims inputs_claim(const Job *job);

// For a job that ended before its parameters were read: any word of a --set may be a path.
void inputs_claim_settings(Claims *claims, const Request *request);

#endif
