// The part of a fixture that needs shape inference.
#include "fixture_internal.h"

#include "io/text/print.h"
#include "ir/naming.h"
#include "ir/verify.h"

static void release_shapes(void *shapes)
{
    shape_free(shapes);
}

Shapes *fixture_shapes(Fixture *fixture)
{
    if (!fixture->shapes) {
        fixture->shapes = shape_new(fixture->model);
        fixture_at_exit(release_shapes, fixture->shapes);
    }
    return fixture->shapes;
}

void fixture_infer(Fixture *fixture)
{
    fixture_require(verify_model(fixture->model, &fixture->error), &fixture->error);
    shape_start(fixture_shapes(fixture));
}

Fixture *fixture_at(int32_t opset, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(size >= 0);
    Fixture *fixture = fixture_parse_at(opset, text);
    free(text);
    fixture_infer(fixture);
    return fixture;
}

Fixture *fixture_new(const char *text)
{
    return fixture_at(FIXTURE_OPSET, "%s", text);
}

const char *fixture_type(Fixture *fixture, const char *value)
{
    Text text = {0};
    type_format(&text, shape_type_of(fixture->shapes, fixture_value(fixture, value)));
    return fixture_keep(&text);
}

const char *fixture_print(Fixture *fixture)
{
    if (fixture->shapes)
        shape_settle(fixture->shapes);
    naming_finish(fixture->model);
    Text text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    assert_non_null(stream);
    print_model(stream, fixture->model);
    assert_int_equal(fclose(stream), 0);
    return fixture_keep(&text);
}
