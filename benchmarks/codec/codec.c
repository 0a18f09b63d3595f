// Times the host's own decoding and encoding of nodes beside protobuf-c's, on the main graph of a model:
//
//     build/benchmarks/codec/codec model.onnx
#include "io/io.h"
#include "io/read/reader.h"
#include "io/wire/fields.h"
#include "io/write/encoder.h"
#include "node.pb-c.h"
#include "support/clock.h"

#include <fcntl.h>
#include <stdio.h>

enum {
    ROUNDS = 15,
    LEAST_NODES = 200000 // in a round, for which a small graph is taken several times
};

typedef struct Bench {
    Reader reader;
    Stream stream;
    VECTOR(Bytes) encoded; // the nodes
} Bench;

// Each codec returns how many bytes it handled, which must agree.
typedef uint64_t (*Codec)(Bench *bench);

static uint64_t decode_own(Bench *bench)
{
    static const uint32_t lists[] = {FIELD_NODE_INPUT, FIELD_NODE_OUTPUT, FIELD_NODE_ATTRIBUTE};
    uint64_t total = 0;
    for (size_t at = 0; at < bench->encoded.count; at++) {
        Message message;
        Field field;
        reader_split(&bench->reader, bench->encoded.items[at], &node_layout, &message);
        total += message_bytes(&message, FIELD_NODE_NAME).size + message_bytes(&message, FIELD_NODE_OP_TYPE).size;
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            for (Occurrences each = message_each(&message, lists[list]); occurrences_next(&each, &field);)
                total += field.payload.size;
    }
    return total;
}

static uint64_t size_of_all(const ProtobufCBinaryData *items, size_t count)
{
    uint64_t total = 0;
    for (size_t at = 0; at < count; at++)
        total += items[at].len;
    return total;
}

// It allocates from an arena, as for the host's other messages.
static uint64_t decode_library(Bench *bench)
{
    uint64_t total = 0;
    for (size_t at = 0; at < bench->encoded.count; at++) {
        ArenaMark mark = arena_mark(&bench->reader.scratch);
        const Pb__Node *node = reader_unpack(&bench->reader, &pb__node__descriptor, bench->encoded.items[at], "a node");
        total += node->name.len + node->op_type.len + size_of_all(node->input, node->n_input) +
                 size_of_all(node->output, node->n_output) + size_of_all(node->attribute, node->n_attribute);
        arena_rewind(&bench->reader.scratch, mark);
    }
    return total;
}

static Bytes value_name(const Value *value)
{
    return value ? name_bytes(value->name) : (Bytes){(const uint8_t *)"", 0};
}

static void encode_nodes(Encoder *encoder, const Graph *graph)
{
    FOR_EACH_NODE (node, graph) {
        Nest nest = encode_open(encoder, FIELD_GRAPH_NODE);
        for (size_t at = 0; at < node->input_count; at++)
            encode_bytes(encoder, FIELD_NODE_INPUT, value_name(node->inputs[at].value));
        for (size_t at = 0; at < node->output_count; at++)
            encode_bytes(encoder, FIELD_NODE_OUTPUT, value_name(node->outputs[at]));
        encode_name(encoder, FIELD_NODE_NAME, node->name);
        encode_name(encoder, FIELD_NODE_OP_TYPE, node->op_type);
        for (size_t at = 0; at < node->attributes.count; at++)
            encode_bytes(encoder, FIELD_NODE_ATTRIBUTE, node->attributes.items[at].encoded);
        encode_close(encoder, nest);
    }
}

static uint64_t encode_own(Bench *bench)
{
    Encoder encoder = {0};
    encode_nodes(&encoder, bench->reader.model->graph);
    encoder.stream = &bench->stream;
    encode_nodes(&encoder, bench->reader.model->graph);
    VECTOR_FREE(&encoder.lengths);
    return encoder.size;
}

static ProtobufCBinaryData binary(Bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static Pb__Node describe(Arena *scratch, const Node *node)
{
    Pb__Node message = PB__NODE__INIT;
    message.input = ARENA_ARRAY(scratch, ProtobufCBinaryData, node->input_count);
    message.output = ARENA_ARRAY(scratch, ProtobufCBinaryData, node->output_count);
    message.attribute = ARENA_ARRAY(scratch, ProtobufCBinaryData, node->attributes.count);
    for (size_t at = 0; at < node->input_count; at++)
        message.input[message.n_input++] = binary(value_name(node->inputs[at].value));
    for (size_t at = 0; at < node->output_count; at++)
        message.output[message.n_output++] = binary(value_name(node->outputs[at]));
    for (size_t at = 0; at < node->attributes.count; at++)
        message.attribute[message.n_attribute++] = binary(node->attributes.items[at].encoded);
    message.has_name = node->name != NULL;
    message.name = binary(name_bytes(node->name));
    message.has_op_type = true;
    message.op_type = binary(name_bytes(node->op_type));
    return message;
}

// It needs the same two runs, since the graph's length comes before its nodes.
static uint64_t encode_library(Bench *bench)
{
    Encoder encoder = {0};
    Arena *scratch = &bench->reader.scratch;
    for (int run = 0; run < 2; run++, encoder.stream = &bench->stream) {
        FOR_EACH_NODE (node, bench->reader.model->graph) {
            ArenaMark mark = arena_mark(scratch);
            Pb__Node message = describe(scratch, node);
            size_t size = pb__node__get_packed_size(&message);
            encode_head(&encoder, FIELD_GRAPH_NODE, WIRE_BYTES, size);
            if (!run)
                encoder.size += size;
            else if (size <= STREAM_BUFFER)
                bench->stream.used += pb__node__pack(&message, stream_room(&bench->stream, size));
            arena_rewind(scratch, mark);
        }
    }
    return encoder.size;
}

// The codecs take turns, and each keeps its best round.
static bool compare(Bench *bench, const char *title, Codec own, Codec library)
{
    Codec codecs[] = {own, library};
    double best[] = {1e9, 1e9};
    uint64_t bytes[] = {0, 0};
    size_t repeats = LEAST_NODES / bench->encoded.count + 1;
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        double start = clock_now();
        for (size_t repeat = 0; repeat < repeats; repeat++)
            bytes[turn % 2] = codecs[turn % 2](bench);
        double each = (clock_now() - start) * 1e9 / (double)(repeats * bench->encoded.count);
        best[turn % 2] = each < best[turn % 2] ? each : best[turn % 2];
    }
    printf("| %s | %.0f ns | %.0f ns | %.1f |\n", title, best[0], best[1], best[1] / best[0]);
    return bytes[0] == bytes[1];
}

static void find_nodes(Bench *bench, Bytes file)
{
    Field graph, node;
    for (Cursor in_model = wire_cursor(file); wire_next(&in_model, &graph);)
        for (Cursor in_graph = wire_cursor(graph.payload);
             field_is_bytes(&graph, FIELD_MODEL_GRAPH) && wire_next(&in_graph, &node);)
            if (field_is_bytes(&node, FIELD_GRAPH_NODE))
                VECTOR_PUSH(&bench->encoded, node.payload);
}

int main(int count, char **arguments)
{
    static Error error;
    static Bench bench;
    Model *model = count == 2 ? io_read_model(arguments[1], &error) : NULL;
    if (model && model->origin->file)
        find_nodes(&bench, model->origin->file->bytes);
    if (!bench.encoded.count) {
        fprintf(stderr, "codec: give one binary model with nodes. %s\n", text_string(&error.message));
        return 2;
    }
    bench.reader = (Reader){.model = model, .error = &error};
    bench.stream = (Stream){open("/dev/null", O_WRONLY), .label = "/dev/null", .error = &error};
    stream_begin(&bench.stream);
    printf("| For each node | Own code | protobuf-c | Ratio |\n|---|--:|--:|--:|\n");
    bool agree = compare(&bench, "Decoding", decode_own, decode_library) &&
                 compare(&bench, "Encoding", encode_own, encode_library);
    if (!agree)
        fprintf(stderr, "codec: the two did not handle the same bytes\n");
    return !agree;
}
