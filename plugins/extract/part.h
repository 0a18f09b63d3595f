// The part of the main graph that lies between some tensors.
#ifndef EXTRACT_PART_H
#define EXTRACT_PART_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

// What is known of a node or a value. It is the handle's tag.
typedef struct Marks {
    bool is_input, is_output; // of the part
    bool is_needed;           // for the part's outputs
    bool follows_input;       // it is computed from an input of the part
    bool is_reported;         // as having no source
    bool is_supplied;         // by the inputs that the error says to add
    bool is_replaced;         // by a new input
    oh_value lacks;           // an input of the model that it is computed from, and that the part does not have
    oh_value replacement;     // the new input that stands for it
} Marks;

Marks *marks_of(oh_pass *pass, oh_object object);

// The inputs or the outputs of the part, in order and each once.
typedef struct Ends {
    oh_value *values;
    int32_t count;
} Ends;

// Marks all that the outputs need, as far back as the values that are marked as inputs. Fails the pass if any of that
// is left with no source.
void part_trace(oh_pass *pass, Ends outputs);

#endif
