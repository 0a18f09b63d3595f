// Gives shape inference the rules that plugins offer. A plugin folder may hold DOMAIN.shapes, usually a link to a
// plugin, which is loaded for a model that imports DOMAIN. So the host knows no domain and opens no other file.
#ifndef HOST_DRIVER_VENDOR_RULES_H
#define HOST_DRIVER_VENDOR_RULES_H

#include "driver/job.h"

// Loads the plugins for the domains that the model and its functions import by now, and adds the rules of every plugin
// that is loaded. Those that the user named come first, and so win.
bool vendor_rules_add(Job *job, Error *error);

#endif
