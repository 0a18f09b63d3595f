// A tensor's data, written as a TensorProto's typed field holds it: a float of under 32 bits as the integer with its
// bits, a complex element as two numbers, and elements of 2 or 4 bits packed into one number for each byte.
#include "io/text/parser.h"

#include "io/origin.h"

#include <inttypes.h>

// A number for `int32_data`.
static int64_t parse_narrow(Scanner *in, int32_t element)
{
    const uint8_t *place = scan_place(in);
    bool is_real = element == ELEMENT_FLOAT16 || element == ELEMENT_BFLOAT16;
    if (is_real && scan_peek_number(in) == NUMBER_REAL)
        scan_fail(in, place, "an element of %s is written as the integer that has its bits, such as %d for 1.0",
                  element_name(element), element == ELEMENT_FLOAT16 ? 0x3C00 : 0x3F80);
    int64_t number = scan_integer(in);
    if (number < INT32_MIN || number > INT32_MAX)
        scan_fail(in, place, "%" PRId64 " does not fit in an element of %s", number, element_name(element));
    return number;
}

static void parse_item(Parser *parser, int32_t element, uint32_t field)
{
    Scanner *in = parser->in;
    if (field == FIELD_TENSOR_STRING_DATA)
        parse_string(parser, field);
    else if (field == FIELD_TENSOR_FLOAT_DATA)
        text_append(&parser->out->bytes, &(float){(float)scan_real(in, true)}, sizeof(float));
    else if (field == FIELD_TENSOR_DOUBLE_DATA)
        text_append(&parser->out->bytes, &(double){scan_real(in, false)}, sizeof(double));
    else if (field == FIELD_TENSOR_UINT64_DATA)
        emit_varint(parser->out, scan_unsigned(in));
    else
        emit_varint(parser->out,
                    (uint64_t)(field == FIELD_TENSOR_INT64_DATA ? scan_integer(in) : parse_narrow(in, element)));
}

// Returns how many there were.
static uint64_t parse_items(Parser *parser, int32_t element)
{
    if (scan_accept(parser->in, '}'))
        return 0;
    uint32_t field = element == ELEMENT_STRING ? FIELD_TENSOR_STRING_DATA : tensor_typed_field(element);
    Extent start = emit_extent(parser->out);
    uint64_t count = 0;
    for (bool more = true; more; more = scan_more(parser->in, '}'), count++)
        parse_item(parser, element, field);
    if (element != ELEMENT_STRING)
        emit_wrap(parser->out, start, field);
    return count;
}

// The number of elements, or INT64_MAX if there are more.
static uint64_t count_elements(const Dimensions *dimensions)
{
    int64_t count = 1;
    for (int32_t axis = 0; axis < dimensions->rank; axis++)
        if (__builtin_mul_overflow(count, dimensions->sizes[axis], &count))
            count = INT64_MAX;
    return (uint64_t)count;
}

static void check_count(Scanner *in, const uint8_t *place, const Dimensions *dimensions, uint64_t found)
{
    int32_t bits = element_bits(dimensions->element);
    uint64_t needed = count_elements(dimensions);
    const char *layout = "";
    if (dimensions->element == ELEMENT_COMPLEX64 || dimensions->element == ELEMENT_COMPLEX128) {
        needed *= 2;
        layout = ", two for each complex element";
    } else if (bits == 2 || bits == 4) {
        uint64_t in_a_byte = (uint64_t)(8 / bits);
        needed = (needed + in_a_byte - 1) / in_a_byte;
        layout = ", one for each byte of packed elements";
    }
    if (needed && !found)
        scan_fail(in, place,
                  "this tensor has no values, but its shape needs %" PRIu64 "\n  --print leaves out large weights, so "
                  "such a print cannot be read back; use the model that it was printed from",
                  needed);
    else if (found != needed)
        scan_fail(in, place, "this tensor has %" PRIu64 " value%s, but its shape needs %" PRIu64 "%s", found,
                  found == 1 ? "" : "s", needed, layout);
}

void parse_tensor(Parser *parser, const Dimensions *dimensions)
{
    Scanner *in = parser->in;
    if (!dimensions->is_static || dimensions->element <= ELEMENT_UNKNOWN) {
        scan_fail(in, dimensions->place,
                  "data needs a tensor type with a number for each size, such as float[2,3], or float for a scalar");
        return;
    }
    for (int32_t axis = 0; axis < dimensions->rank; axis++)
        emit_number(parser->out, FIELD_TENSOR_DIMS, dimensions->sizes[axis]);
    emit_number(parser->out, FIELD_TENSOR_DATA_TYPE, dimensions->element);
    const uint8_t *place = scan_place(in);
    if (scan_accept(in, '[')) {
        parse_entries(parser, FIELD_TENSOR_EXTERNAL_DATA);
        emit_number(parser->out, FIELD_TENSOR_DATA_LOCATION, LOCATION_EXTERNAL);
    } else if (scan_accept(in, '{')) {
        check_count(in, place, dimensions, parse_items(parser, dimensions->element));
    } else if (scan_peek(in) == '.') {
        scan_fail(in, place, "onnx's printer left out the values of this tensor; use the model that it printed");
    } else if (count_elements(dimensions)) {
        scan_fail_expecting(in, "the tensor's values in { }");
    }
}
