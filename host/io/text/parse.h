// Reading ONNX's text syntax. The text becomes the ModelProto that onnx's parser would make of it, which the reader
// then checks like any other model.
#ifndef HOST_IO_TEXT_PARSE_H
#define HOST_IO_TEXT_PARSE_H

#include "io/text/translation.h"
#include "support/error.h"

// Whether a path ends in .onnxtxt or .onnxtext, in any case. It may be NULL.
bool parse_is_text_path(const char *path);

// Whether the bytes start with a model's header, as no binary model can.
bool parse_has_header(Bytes text);

// The caller releases `out`, even on failure.
bool parse_model(Bytes text, Translation *out, Error *error);

// Puts the line and column of a place in front of the message, and the line itself below it.
void parse_locate(Bytes text, const uint8_t *place, Error *error);

#endif
