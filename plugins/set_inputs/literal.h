// A value as a user writes it: 16000, true, [1,2] or [[1,2],[3,4]].
#ifndef SET_INPUTS_LITERAL_H
#define SET_INPUTS_LITERAL_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

enum {
    LITERAL_MOST_DIMS = 128
};

typedef struct Literal {
    int32_t rank; // 0 for a lone element
    int64_t sizes[LITERAL_MOST_DIMS];
    const char *const *words; // the elements, row by row
    size_t count;
} Literal;

// A list with no brackets, such as 1,2, has rank 1. Returns NULL, or what is wrong with the text.
const char *literal_parse(oh_pass *pass, const char *text, Literal *literal);

// Stores a word as one element of a numeric type or bool, and returns it as JSON. NULL if the type lacks that value.
const char *literal_store(oh_pass *pass, const char *word, int32_t element, void *out);

#endif
