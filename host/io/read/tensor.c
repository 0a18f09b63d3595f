// TensorProtos. The data stays where it is. Dimensions that no tensor can have are refused, while data that disagrees
// with them makes the tensor opaque: it is written back as it is, and never read.
#include "io/read/reader.h"

#include "support/limits.h"

#define VARINT_DATA (BIT(FIELD_TENSOR_INT32_DATA) | BIT(FIELD_TENSOR_INT64_DATA) | BIT(FIELD_TENSOR_UINT64_DATA))

const Layout tensor_layout = {
    "a tensor",
    {[WIRE_VARINT] =
         BIT(FIELD_TENSOR_DIMS) | BIT(FIELD_TENSOR_DATA_TYPE) | BIT(FIELD_TENSOR_DATA_LOCATION) | VARINT_DATA,
     [WIRE_FIXED32] = BIT(FIELD_TENSOR_FLOAT_DATA),
     [WIRE_FIXED64] = BIT(FIELD_TENSOR_DOUBLE_DATA),
     [WIRE_BYTES] = BIT(FIELD_TENSOR_DIMS) | BIT(FIELD_TENSOR_SEGMENT) | BIT(FIELD_TENSOR_NAME) |
                    BIT(FIELD_TENSOR_FLOAT_DATA) | BIT(FIELD_TENSOR_DOUBLE_DATA) | BIT(FIELD_TENSOR_STRING_DATA) |
                    BIT(FIELD_TENSOR_RAW_DATA) | BIT(FIELD_TENSOR_EXTERNAL_DATA) | VARINT_DATA}};

const Layout sparse_tensor_layout = {"a sparse tensor",
                                     {[WIRE_VARINT] = BIT(FIELD_SPARSE_TENSOR_DIMS),
                                      [WIRE_BYTES] = BIT(FIELD_SPARSE_TENSOR_VALUES) |
                                                     BIT(FIELD_SPARSE_TENSOR_INDICES) | BIT(FIELD_SPARSE_TENSOR_DIMS)}};

static const Type *refuse(Reader *reader, const char *problem)
{
    error_set(reader->error, STATUS_MODEL, "%s", problem);
    return NULL;
}

static const Type *read_shape(Reader *reader, Occurrences dims, int32_t element)
{
    int64_t sizes[LIMIT_RANK];
    int32_t rank = 0;
    for (Field field; occurrences_next(&dims, &field);) {
        // The payload is one varint, or a packed run of them.
        for (Cursor cursor = wire_cursor(field.payload); cursor.at != cursor.end;) {
            uint64_t size = 0;
            if (!wire_varint(&cursor, &size))
                return refuse(reader, "its dimensions are damaged");
            if (size > INT64_MAX)
                return refuse(reader, "it has a negative dimension");
            if (rank == LIMIT_RANK) {
                error_set(reader->error, STATUS_MODEL, "its rank is past the limit of %d", LIMIT_RANK);
                return NULL;
            }
            sizes[rank++] = (int64_t)size;
        }
    }
    const Type *type = type_static(reader->model, element, rank, sizes);
    if (type_count(type) < 0 || (element_bits(element) && tensor_size_of(type) < 0))
        return refuse(reader, "its dimensions overflow");
    return type;
}

static void describe(Text *text, Bytes name)
{
    text_append_string(text, name.size ? "tensor '" : "a tensor with no name");
    text_append_escaped(text, name.data, name.size);
    text_append_string(text, name.size ? "'" : "");
}

static Tensor *blame(Reader *reader, Bytes name)
{
    Text place = {0};
    describe(&place, name);
    error_locate(reader->error, "%s", text_string(&place));
    text_free(&place);
    return NULL;
}

static void warn_once(Reader *reader, Bytes name)
{
    if (reader->has_warned)
        return;
    reader->has_warned = true;
    Text tensor = {0};
    describe(&tensor, name);
    warning("the data of %s disagrees with its dimensions; such a tensor is copied as it is", text_string(&tensor));
    text_free(&tensor);
}

static bool read_strings(Reader *reader, Occurrences each, Tensor *tensor)
{
    if (each.left != (uint64_t)type_count(tensor->type))
        return false;
    Bytes *strings = ARENA_ARRAY(&reader->model->arena, Bytes, each.left);
    tensor->storage = STORAGE_STRINGS;
    tensor->strings = strings;
    for (Field field; occurrences_next(&each, &field);)
        *strings++ = field.payload;
    return true;
}

// Returns whether the data agrees with the type.
static bool read_inline_data(Reader *reader, const Message *message, Tensor *tensor)
{
    Bytes raw = message_bytes(message, FIELD_TENSOR_RAW_DATA);
    if (tensor->type->element == ELEMENT_STRING)
        return !raw.data && read_strings(reader, message_each(message, FIELD_TENSOR_STRING_DATA), tensor);
    if (!raw.data)
        return read_typed_data(reader, message, tensor);
    tensor->bytes = raw.data;
    return raw.size == tensor->size;
}

static void set_origin(Reader *reader, Tensor *tensor, TensorOrigin origin)
{
    TensorOrigin *kept = ARENA_NEW(&reader->model->arena, TensorOrigin);
    *kept = origin;
    tensor->origin = kept;
    if (mapping_holds(reader->model->origin->file, origin.message.data))
        tensor->file = reader->model->origin->file;
}

Tensor *read_tensor(Reader *reader, Bytes bytes)
{
    Message message;
    if (!reader_split(reader, bytes, &tensor_layout, &message))
        return NULL;
    Bytes name = message_bytes(&message, FIELD_TENSOR_NAME);
    int32_t element = (int32_t)message_value(&message, FIELD_TENSOR_DATA_TYPE);
    const Type *type = read_shape(reader, message_each(&message, FIELD_TENSOR_DIMS), element);
    if (!type)
        return blame(reader, name);
    Tensor *tensor = tensor_from_bytes(reader->model, type, NULL);
    bool is_external = message_value(&message, FIELD_TENSOR_DATA_LOCATION) == LOCATION_EXTERNAL;
    set_origin(reader, tensor, (TensorOrigin){bytes, name, is_external});
    // A segment is a part of a larger tensor, whose dimensions it has.
    tensor->is_opaque |= message_count(&message, FIELD_TENSOR_SEGMENT) > 0;
    if (is_external)
        return read_external_data(reader, &message, tensor) ? tensor : blame(reader, name);
    if (!tensor->is_opaque && !read_inline_data(reader, &message, tensor)) {
        tensor->is_opaque = true;
        warn_once(reader, name);
    }
    return tensor;
}

static bool read_part(Reader *reader, const Message *message, uint32_t number, const Tensor **part)
{
    Bytes bytes;
    if (!reader_submessage(reader, message, number, &bytes))
        return false;
    *part = bytes.data ? read_tensor(reader, bytes) : NULL;
    return *part || !bytes.data;
}

Tensor *read_sparse_tensor(Reader *reader, Bytes bytes)
{
    Message message;
    const Tensor *values = NULL;
    const Tensor *indices = NULL;
    if (!reader_split(reader, bytes, &sparse_tensor_layout, &message) ||
        !read_part(reader, &message, FIELD_SPARSE_TENSOR_VALUES, &values) ||
        !read_part(reader, &message, FIELD_SPARSE_TENSOR_INDICES, &indices))
        return NULL;
    if (!values) {
        reader_damaged(reader, bytes.data, "a sparse tensor", "has no values");
        return NULL;
    }
    Bytes name = values->origin->name;
    const Type *type = read_shape(reader, message_each(&message, FIELD_SPARSE_TENSOR_DIMS), values->type->element);
    if (!type)
        return blame(reader, name);
    Tensor *tensor = tensor_from_sparse(reader->model, type, values, indices);
    set_origin(reader, tensor, (TensorOrigin){bytes, name, false});
    return tensor;
}
