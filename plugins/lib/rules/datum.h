// A number, a short list of them or a string, wherever it was stored: in an attribute, a constant or a rule.
#ifndef LIB_RULES_DATUM_H
#define LIB_RULES_DATUM_H

#include "syntax.h"

typedef struct Datum {
    Sort sort;
    int32_t count;
    Number items[MOST_ITEMS];
    const char *text;
} Datum;

// The tensor that a value is known to equal, or NULL.
oh_tensor known_tensor(oh_pass *pass, oh_value value);

// False if it is of another kind, too long or not known.
bool datum_of_attribute(const oh_attribute *attribute, Datum *datum);
bool datum_of_value(oh_pass *pass, oh_value value, Datum *datum);

bool datum_equal(oh_pass *pass, const Datum *a, const Datum *b);
const char *datum_text(oh_pass *pass, const Datum *datum);

#endif
