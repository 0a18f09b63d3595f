// A model in ONNX's text syntax. It is translated into wire format and read from that, so both forms get the same
// checks, and a fault that they find is traced back to its place in the text.
#include "io/read/reader.h"

#include "io/text/parse.h"

#include <string.h>

static bool read_translation(Reader *reader, const Translation *translation)
{
    Bytes text = reader->input;
    uint8_t *copy = reader_allocate(reader, translation->bytes.size);
    if (!copy)
        return false;
    memcpy(copy, translation->bytes.data, translation->bytes.size);
    reader->input = (Bytes){copy, translation->bytes.size};
    reader->place = copy;
    if (read_binary(reader))
        return true;
    parse_locate(text, translation_place(translation, (uintptr_t)reader->place - (uintptr_t)copy), reader->error);
    return false;
}

bool read_text(Reader *reader)
{
    Translation translation = {0};
    reader->is_text = true;
    bool read = parse_model(reader->input, &translation, reader->error) && read_translation(reader, &translation);
    translation_free(&translation);
    return read;
}
