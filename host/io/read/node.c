// A graph's nodes, which may come in any order. An input that the graph has not defined yet, and the attributes of a
// node with subgraphs, wait until every node has defined its outputs.
#include "io/read/reader.h"

#include "ir/naming.h"

const Layout node_layout = {"a node",
                            {[WIRE_BYTES] = BIT(FIELD_NODE_INPUT) | BIT(FIELD_NODE_OUTPUT) | BIT(FIELD_NODE_NAME) |
                                            BIT(FIELD_NODE_OP_TYPE) | BIT(FIELD_NODE_ATTRIBUTE) |
                                            BIT(FIELD_NODE_DOC_STRING) | BIT(FIELD_NODE_DOMAIN) |
                                            BIT(FIELD_NODE_OVERLOAD) | BIT(FIELD_NODE_METADATA_PROPS)}};

typedef struct WaitingInput {
    Node *node;
    size_t index;
    Name *name;
    const uint8_t *place;
} WaitingInput;

typedef struct WaitingAttributes {
    Node *node;
    Occurrences attributes;
} WaitingAttributes;

typedef struct Waiting {
    VECTOR(WaitingInput) inputs;
    VECTOR(WaitingAttributes) attributes;
} Waiting;

// Puts the node in front of the message, and returns false.
static bool blame(Reader *reader, Node *node)
{
    Text place = {0};
    node_describe(&place, node);
    error_locate(reader->error, "%s", text_string(&place));
    text_free(&place);
    return false;
}

static bool read_attributes(Reader *reader, Occurrences attributes, Node *node)
{
    node->attributes.capacity = (uint32_t)attributes.left;
    node->attributes.items = ARENA_ARRAY(&reader->model->arena, Attribute, attributes.left);
    for (Field field; occurrences_next(&attributes, &field);) {
        Attribute attribute;
        // Nested nodes are not all listed: the outermost one leads to the fault.
        if (!read_attribute(reader, field.payload, node->graph, &attribute))
            return node->graph->depth ? false : blame(reader, node);
        node_append_attribute(node, &attribute);
    }
    return true;
}

static bool have_subgraphs(Occurrences attributes)
{
    for (Field field; occurrences_next(&attributes, &field);)
        if (attribute_has_subgraphs(field.payload))
            return true;
    return false;
}

static bool connect(Reader *reader, const Message *message, Node *node, Waiting *waiting)
{
    Field field;
    Occurrences inputs = message_each(message, FIELD_NODE_INPUT);
    for (size_t index = 0; occurrences_next(&inputs, &field); index++) {
        if (!field.payload.size)
            continue;
        Name *name = reader_name(reader, field.payload);
        if (name->value && name->value->graph == node->graph)
            node_set_input(node, index, name->value);
        else
            VECTOR_PUSH(&waiting->inputs, (WaitingInput){node, index, name, field.start});
    }
    Occurrences outputs = message_each(message, FIELD_NODE_OUTPUT);
    for (size_t index = 0; occurrences_next(&outputs, &field); index++) {
        if (!field.payload.size)
            continue;
        reader->place = field.start;
        Value *value = reader_define(reader, node->graph, reader_name(reader, field.payload));
        if (!value)
            return blame(reader, node);
        node_set_output(node, index, value);
    }
    return true;
}

static bool read_node(Reader *reader, Bytes bytes, Graph *graph, Waiting *waiting)
{
    Message message;
    Name *op_type = NULL;
    Name *domain = NULL;
    if (!reader_split(reader, bytes, &node_layout, &message) ||
        !reader_plain_name(reader, message_bytes(&message, FIELD_NODE_OP_TYPE), "an operator's name", &op_type) ||
        !reader_plain_name(reader, message_bytes(&message, FIELD_NODE_DOMAIN), "a domain", &domain))
        return false;
    if (name_is_empty(op_type))
        return reader_damaged(reader, bytes.data, "a node", "has no operator");
    Node *node = node_new(graph, NULL, domain, op_type, message_count(&message, FIELD_NODE_INPUT),
                          message_count(&message, FIELD_NODE_OUTPUT));
    if (message_count(&message, FIELD_NODE_NAME))
        naming_set_node(node, reader_name(reader, message_bytes(&message, FIELD_NODE_NAME)));
    node->overload = reader_name(reader, message_bytes(&message, FIELD_NODE_OVERLOAD));
    if (!connect(reader, &message, node, waiting) ||
        !reader_extras(reader, &message, FIELD_NODE_DOC_STRING, FIELD_NODE_METADATA_PROPS, &node->extras))
        return false;
    Occurrences attributes = message_each(&message, FIELD_NODE_ATTRIBUTE);
    if (!have_subgraphs(attributes))
        return !attributes.left || read_attributes(reader, attributes, node);
    VECTOR_PUSH(&waiting->attributes, (WaitingAttributes){node, attributes});
    return true;
}

static bool resolve(Reader *reader, const WaitingInput *input)
{
    if (!input->name->value) {
        reader->place = input->place;
        error_set(reader->error, STATUS_MODEL, "tensor '%s' is undefined: no input, initializer or node makes it",
                  input->name->text);
        return blame(reader, input->node);
    }
    node_set_input(input->node, input->index, input->name->value);
    return true;
}

bool read_nodes(Reader *reader, Occurrences nodes, Graph *graph)
{
    Waiting waiting = {0};
    bool read = true;
    for (Field field; read && occurrences_next(&nodes, &field);) {
        read = read_node(reader, field.payload, graph, &waiting);
    }
    for (size_t at = 0; read && at < waiting.inputs.count; at++)
        read = resolve(reader, &waiting.inputs.items[at]);
    for (size_t at = 0; read && at < waiting.attributes.count; at++)
        read = read_attributes(reader, waiting.attributes.items[at].attributes, waiting.attributes.items[at].node);
    VECTOR_FREE(&waiting.inputs);
    VECTOR_FREE(&waiting.attributes);
    return read;
}
