// Protobuf has no signature, and much that is not protobuf parses for a while. So a file is judged by its looks only
// after the reader has refused it, and a sound model can never be taken for something else.
#include "io/read/identify.h"

#include "io/text/parse.h"
#include "io/wire/fields.h"
#include "io/wire/wire.h"
#include "support/memory.h"

#include <inttypes.h>
#include <string.h>

enum {
    SAMPLE = 512
};

typedef struct Signature {
    size_t offset;
    const char *bytes;
    const char *what;
} Signature;

#define EXPORT "; export the network with torch.onnx.export"
#define UNPACK "; unpack it first"
#define UTF_16 "UTF-16 text, as PowerShell's > writes it; save a text model as UTF-8, or get a binary one again"

static const Signature binary_signatures[] = {
    {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack it, or export the network to ONNX"},
    {0, "\x80\2", "a Python pickle, such as a PyTorch checkpoint" EXPORT},
    {0, "\x80\3", "a Python pickle, such as a PyTorch checkpoint" EXPORT},
    {0, "\x80\4", "a Python pickle, such as a PyTorch checkpoint" EXPORT},
    {0, "\x80\5", "a Python pickle, such as a PyTorch checkpoint" EXPORT},
    {4, "ORTM", "in onnxruntime's own .ort format; use the .onnx file that it was made from"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX first"},
    {0, "GGUF", "a GGUF file, which holds weights but no graph"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it to ONNX first"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1F\x8B", "compressed with gzip" UNPACK},
    {0, "\xFD\x37zXZ", "compressed with xz" UNPACK},
    {0, "\x28\xB5\x2F\xFD", "compressed with zstd" UNPACK},
    {257, "ustar", "a tar archive" UNPACK},
    {0, "\xFF\xFE", UTF_16},
    {0, "\xFE\xFF", UTF_16},
};

static const char any_text[] = "text";
static const char headless_text[] =
    "ONNX text with no header; start it with one such as <ir_version: 8, opset_import: [\"\": 17]>";

// Any of these words near the start of a text file, in any case.
static const struct {
    const char *word, *what;
} text_signatures[] = {
    {"git-lfs", "a Git LFS pointer; run 'git lfs pull' to fetch the model"},
    {"<!doctype html", "an HTML page, probably a server's error or a page about the file; download the file itself"},
    {"<html", "an HTML page, probably a server's error or a page about the file; download the file itself"},
    {"<?xml", "XML, perhaps a server's error; download the file again"},
    {") =>", headless_text},
    {"ir_version", "ONNX text in protobuf's format; make a binary model of it with onnx.load and onnx.save"},
    {"irVersion", "ONNX text in JSON; make a binary model of it with onnx.load and onnx.save"},
    {"\"passes\"", "a pipeline file; give it with --pipeline"},
    {"", any_text},
};

static bool has_at(Bytes file, size_t offset, const char *bytes)
{
    size_t size = strlen(bytes);
    return file.size >= offset + size && memcmp(file.data + offset, bytes, size) == 0;
}

static const char *identify_text(Bytes file)
{
    char sample[SAMPLE + 1] = {0};
    size_t size = file.size < SAMPLE ? file.size : SAMPLE;
    memcpy(sample, file.data, size);
    if (!bytes_look_like_text((Bytes){file.data, size}))
        return NULL;
    size_t match = 0;
    while (!strcasestr(sample, text_signatures[match].word))
        match++;
    return text_signatures[match].what;
}

// A text model's header or first comment, in either order of bytes and with no mark of it.
static bool starts_like_utf_16(Bytes file)
{
    if (file.size < 4)
        return false;
    size_t low = !file.data[0];
    return (file.data[low] == '<' || file.data[low] == '#') && !file.data[1 - low] && !file.data[3 - low];
}

static const char *identify(Bytes file)
{
    for (size_t at = 0; at < COUNT_OF(binary_signatures); at++)
        if (has_at(file, binary_signatures[at].offset, binary_signatures[at].bytes))
            return binary_signatures[at].what;
    if (starts_like_utf_16(file))
        return UTF_16;
    // Its header is a 64-bit length, and then JSON.
    if (has_at(file, 8, "{") && memcmp(file.data + 4, "\0\0\0\0", 4) == 0)
        return "a safetensors file, which holds weights but no graph; export the network to ONNX";
    return identify_text(file);
}

// Whether the file starts as a serialised model does: with a small IR version, or with the graph or the imports.
static bool starts_like_model(Bytes file)
{
    uint32_t number = file.data[0] >> 3U;
    if (number == FIELD_MODEL_IR_VERSION)
        return (file.data[0] & 7) == WIRE_VARINT && (file.size < 2 || file.data[1] < 0x80);
    return (file.data[0] & 7) == WIRE_BYTES && (number == FIELD_MODEL_GRAPH || number == FIELD_MODEL_OPSET_IMPORT);
}

bool identify_as_text(Bytes file, const char *path)
{
    if (parse_has_header(file))
        return true;
    if (!file.size || !parse_is_text_path(path))
        return false;
    // Without a header the text will be refused, and the parser says best why.
    const char *what = identify(file);
    return what ? what == any_text || what == headless_text : !starts_like_model(file);
}

void identify_file(Bytes file, Error *error)
{
    if (parse_has_header(file))
        return;
    Cursor cursor = wire_cursor(file);
    Field field;
    WireResult result = WIRE_OK;
    bool has_graph = false;
    while (result == WIRE_OK && cursor.at != cursor.end) {
        result = wire_read(&cursor, &field);
        has_graph |= result == WIRE_OK && field.number == FIELD_MODEL_GRAPH && field.wire == WIRE_BYTES;
    }
    const char *what = file.size ? identify(file) : "empty";
    bool is_model = !what && (starts_like_model(file) || (result == WIRE_OK && has_graph));
    if (is_model && result != WIRE_CUT_SHORT)
        return;
    error_free(error);
    if (!file.size)
        error_set(error, STATUS_MODEL, "the file is empty");
    else if (what)
        error_set(error, STATUS_MODEL, "not an ONNX model: the file is %s", what);
    else if (!is_model)
        error_set(error, STATUS_MODEL, "not an ONNX model: the file is of an unknown kind");
    else
        error_set(error, STATUS_MODEL,
                  "the file is truncated: it is cut short at byte %zu, inside the field at byte %zu", file.size,
                  (size_t)(cursor.at - file.data));
    if (is_model && field.wire == WIRE_BYTES && field.value > (uint64_t)(cursor.end - cursor.at))
        text_format(&error->message, ", which has %" PRIu64 " bytes", field.value);
}
