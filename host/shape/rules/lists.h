// Lists of integers, such as axes and pads, which many operators took as an attribute first and as an input later.
#ifndef HOST_SHAPE_RULES_LISTS_H
#define HOST_SHAPE_RULES_LISTS_H

#include "shape/rules/cells.h"

typedef struct List {
    bool is_given;
    int32_t count;     // -1 if it is unknown
    const Cell *cells; // NULL if the count is
} List;

List list_of_input(const Infer *infer, int32_t index);
List list_of_attribute(Infer *infer, const char *name);

// The input if this version of the operator has it, else the attribute.
List list_of_either(Infer *infer, int32_t index, const char *name);

// A contradiction, and false, if the list has another length; false too if its length is unknown.
bool list_has_count(Infer *infer, List list, int32_t count, const char *what);

// Whether one of the list's elements is known to be negative.
bool list_has_negative(List list);

// The list as axes counted from the front; all of them if it is not given. NULL unless they are known and in range.
const int64_t *list_axes(Infer *infer, List *list, int32_t rank);

// A flag for each axis of the rank: whether the list has it. NULL as above.
const bool *list_axis_flags(Infer *infer, List list, int32_t rank);

// The list's values in scratch space.
Dim *list_dims(const Infer *infer, List list);

#endif
