// Short forms, built on the host's functions and compiled into the plugin. They add nothing to the binary interface.
#ifndef ONNXHOST_HELPERS_H
#define ONNXHOST_HELPERS_H

#include "helpers/attributes.h"
#include "helpers/buffers.h"
#include "helpers/building.h"
#include "helpers/erasing.h"
#include "helpers/messages.h"
#include "helpers/numbers.h"
#include "helpers/operators.h"
#include "helpers/params.h"
#include "helpers/partitions.h"
#include "helpers/reshapes.h"
#include "helpers/shapes.h"
#include "helpers/walks.h"

#endif
