// Reads any bytes as a model in ONNX's text syntax. Besides crashes, these count as findings: a refusal that gives no
// line, and a model whose print does not read back, or then prints differently.
#include "finding.h"
#include "io/io.h"
#include "io/text/parse.h"
#include "io/text/print.h"

#include <string.h>

static Text print(const Model *model)
{
    Text text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    print_model(stream, model);
    fclose(stream);
    return text;
}

static void read_back(const Model *model, Error *error)
{
    Text first = print(model);
    Model *copy = io_read_memory((Bytes){(const uint8_t *)first.data, first.size}, "the print", error);
    require(copy || strstr(text_string(&error->message), "cannot be read back"), error);
    if (copy) {
        Text second = print(copy);
        error_set(error, STATUS_MODEL, "the print changes when it is read back:\n");
        text_append(&error->message, first.data, first.size);
        text_append(&error->message, second.data, second.size);
        require(strcmp(first.data, second.data) == 0, error);
        text_free(&second);
    }
    model_free(copy);
    text_free(&first);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes text = {data, size};
    if (!parse_has_header(text))
        return 0;
    warning_redirect(ignore_warning, NULL);
    Error error = {0};
    Model *model = io_read_memory(text, "the input", &error);
    if (model)
        read_back(model, &error);
    else
        require(strstr(text_string(&error.message), "the input: line ") != NULL, &error);
    model_free(model);
    error_free(&error);
    return 0;
}
