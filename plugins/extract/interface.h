// Gives the model the inputs and outputs of the part.
#ifndef EXTRACT_INTERFACE_H
#define EXTRACT_INTERFACE_H

#include "part.h"

// Afterwards nothing that is needed reads what is not, and the rest of the old inputs are orphans or constants.
void interface_replace(oh_pass *pass, Ends inputs, Ends outputs);

#endif
