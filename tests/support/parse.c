// Builds a model from ONNX text through ir/edit.h. Values are defined as they are met and inputs are joined to them at
// the end, so a test can write nodes in any order, or in a cycle. A name that nothing defines becomes an orphan.
#include "parse.h"

#include "io/text/print_literal.h"
#include "ir/edit.h"
#include "ir/naming.h"
#include "scan.h"

// A read of a name: a node's input, or with no node a graph's next output.
typedef struct Read {
    Graph *graph;
    Node *node;
    size_t index;
    Name *name;
    const Type *type;
} Read;

// An entry of a graph's inputs, or of the list between < and >.
typedef struct Entry {
    Name *name;
    const Type *type;
    const Tensor *tensor;
    bool is_input;
} Entry;

typedef VECTOR(Entry) Entries;
typedef VECTOR(Name *) Names;

typedef struct Parser {
    Scanner scanner;
    Model *model;
    Map values; // by graph and name
    VECTOR(Read) reads;
    bool imports_on_use;
} Parser;

static void parse_graph(Parser *parser, Graph *graph);

static Value **value_slot(Parser *parser, const Graph *graph, const Name *name)
{
    const void *key[] = {graph, name};
    return (Value **)map_slot(&parser->values, key, sizeof key);
}

static Value *define(Parser *parser, Graph *graph, Name *name)
{
    Value **slot = value_slot(parser, graph, name);
    if (!*slot)
        *slot = value_new(graph, name);
    return *slot;
}

static Value *look_up(Parser *parser, Graph *graph, Name *name)
{
    for (const Graph *scope = graph; scope; scope = scope->parent)
        if (*value_slot(parser, scope, name))
            return *value_slot(parser, scope, name);
    return define(parser, graph, name);
}

// Attributes

typedef union Item {
    float real;
    int64_t integer;
    Bytes string;
    const void *pointer;
} Item;

// The kind of a list, from the kind of its items.
static int32_t list_of(int32_t kind)
{
    return kind <= ATTRIBUTE_GRAPH ? kind + ATTRIBUTE_FLOATS - ATTRIBUTE_FLOAT : kind + 1;
}

static size_t item_size(int32_t kind)
{
    return kind == ATTRIBUTE_FLOAT ? sizeof(float) : kind == ATTRIBUTE_STRING ? sizeof(Bytes) : sizeof(int64_t);
}

// Reads one item, and returns its kind.
static int32_t parse_item(Parser *parser, Graph *graph, bool wants_float, Item *item)
{
    Scanner *scanner = &parser->scanner;
    const Type *type = old_scan_type(scanner);
    if (type) {
        bool is_tensor = old_scan_peek(scanner) == '{';
        item->pointer = is_tensor ? (const void *)old_scan_tensor(scanner, type) : type;
        return is_tensor ? ATTRIBUTE_TENSOR : ATTRIBUTE_TYPE;
    }
    if (wants_float || old_scan_at_real(scanner)) {
        item->real = (float)old_scan_real(scanner);
        return ATTRIBUTE_FLOAT;
    }
    if (old_scan_peek(scanner) == '"' || old_scan_peek(scanner) == '\'') {
        item->string = old_scan_string(scanner);
        return ATTRIBUTE_STRING;
    }
    if (!old_scan_at_name(scanner)) {
        item->integer = old_scan_integer(scanner);
        return ATTRIBUTE_INT;
    }
    Graph *subgraph = graph_new(graph);
    subgraph->name = old_scan_name(scanner);
    parse_graph(parser, subgraph);
    item->pointer = subgraph;
    return ATTRIBUTE_GRAPH;
}

static void parse_items(Parser *parser, Graph *graph, Attribute *attribute)
{
    Text items = {0};
    bool is_list = old_scan_accept(&parser->scanner, "[");
    while (is_list ? old_scan_more(&parser->scanner, attribute->count, "]") : !attribute->count) {
        Item item = {.string = {NULL, 0}};
        bool wants_float = attribute->kind == ATTRIBUTE_FLOAT || attribute->kind == ATTRIBUTE_FLOATS;
        int32_t kind = parse_item(parser, graph, wants_float, &item);
        text_append(&items, &item, item_size(kind));
        kind = is_list ? list_of(kind) : kind;
        if (attribute->kind && attribute->kind != kind)
            old_scan_fail(&parser->scanner, "had items of one kind");
        attribute->kind = kind;
        attribute->count++;
    }
    attribute->items = arena_copy(&parser->model->arena, text_string(&items), items.size);
    text_free(&items);
    if (!attribute->kind)
        attribute->kind = ATTRIBUTE_INTS;
}

static int32_t parse_attribute_kind(Scanner *scanner)
{
    const Name *name = old_scan_name(scanner);
    for (int32_t kind = ATTRIBUTE_FLOAT; print_attribute_kind(kind); kind++)
        if (name_is(name, print_attribute_kind(kind)))
            return kind;
    old_scan_fail(scanner, "had a kind of attribute");
}

// Adds the attributes between < and >, if they follow, to a node, or with none to the function whose body is `graph`.
static void parse_attributes(Parser *parser, Graph *graph, Node *node)
{
    Scanner *scanner = &parser->scanner;
    if (!old_scan_accept(scanner, "<"))
        return;
    for (size_t index = 0; old_scan_more(scanner, index, ">"); index++) {
        Attribute attribute = {.name = old_scan_name(scanner)};
        if (old_scan_accept(scanner, ":"))
            attribute.kind = parse_attribute_kind(scanner);
        if (old_scan_accept(scanner, "=")) {
            if (old_scan_accept(scanner, "@"))
                attribute.reference = old_scan_name(scanner);
            else
                parse_items(parser, graph, &attribute);
        }
        if (node)
            node_append_attribute(node, &attribute);
        else
            attributes_append(parser->model, &graph->function->attributes, &attribute);
    }
}

// Nodes

static void import_on_use(Parser *parser, Graph *graph, Name *domain)
{
    if (parser->imports_on_use && !graph_opset(graph, domain))
        graph_set_opset(graph, domain, 1);
}

static Node *parse_operator(Parser *parser, Graph *graph, size_t output_count)
{
    Scanner *scanner = &parser->scanner;
    Text path = {0};
    Name *op_type = old_scan_name(scanner);
    while (old_scan_accept(scanner, ".")) {
        text_append_string(&path, path.size ? "." : "");
        text_append(&path, op_type->text, op_type->size);
        op_type = old_scan_name(scanner);
    }
    Name *domain = path.size ? name_intern(parser->model, path.data, path.size) : NULL;
    text_free(&path);
    import_on_use(parser, parser->model->graph, domain);
    import_on_use(parser, graph, domain);
    Node *node = node_new(graph, NULL, domain, op_type, 0, output_count);
    if (old_scan_accept(scanner, ":"))
        node->overload = old_scan_name(scanner);
    return node;
}

static void parse_node(Parser *parser, Graph *graph)
{
    Scanner *scanner = &parser->scanner;
    Name *name = NULL;
    if (old_scan_accept(scanner, "[")) {
        name = old_scan_name(scanner);
        old_scan_expect(scanner, "]");
    }
    Names outputs = {0};
    while (old_scan_more(scanner, outputs.count, "="))
        VECTOR_PUSH(&outputs, old_scan_at_name(scanner) ? old_scan_name(scanner) : NULL);

    Node *node = parse_operator(parser, graph, outputs.count);
    if (name)
        naming_set_node(node, name);
    for (size_t index = 0; index < outputs.count; index++) {
        Value *value = name_is_empty(outputs.items[index]) ? NULL : define(parser, graph, outputs.items[index]);
        if (value && value->producer)
            old_scan_fail(scanner, "had a new name for each output");
        if (value)
            node_set_output(node, index, value);
    }
    VECTOR_FREE(&outputs);

    parse_attributes(parser, graph, node);
    old_scan_expect(scanner, "(");
    for (size_t index = 0; old_scan_more(scanner, index, ")"); index++)
        VECTOR_PUSH(&parser->reads,
                    (Read){graph, node, index, old_scan_at_name(scanner) ? old_scan_name(scanner) : NULL, NULL});
    parse_attributes(parser, graph, node);
}

// Graphs

static void parse_entries(Scanner *scanner, Entries *entries, bool are_inputs)
{
    for (size_t index = 0; old_scan_more(scanner, index, are_inputs ? ")" : ">"); index++) {
        Entry entry = {.type = old_scan_type(scanner), .is_input = are_inputs};
        entry.name = old_scan_name(scanner);
        if (old_scan_accept(scanner, "="))
            entry.tensor = old_scan_tensor(scanner, entry.type);
        VECTOR_PUSH(entries, entry);
    }
}

static ValueInfo *declare(Value *value, const Type *type)
{
    ValueInfo *info = ARENA_NEW(&value->graph->model->arena, ValueInfo);
    *info = (ValueInfo){.value = value, .type = type};
    if (!value->declared)
        value->declared = info;
    return info;
}

static void add_entries(Parser *parser, Graph *graph, const Entries *entries)
{
    for (size_t index = 0; index < entries->count; index++) {
        Entry entry = entries->items[index];
        Value *value = define(parser, graph, entry.name);
        if (entry.tensor)
            graph_add_initializer(value, entry.tensor);
        else if (!entry.is_input && !value->producer)
            graph_add_initializer(value, old_scan_counting_tensor(&parser->scanner, entry.type));
        else if (!entry.is_input)
            VECTOR_PUSH(&graph->value_infos, declare(value, entry.type));
    }
    bool lists_initializers = parser->model->ir_version < 4;
    for (size_t index = 0; index < entries->count && entries->items[index].is_input; index++) {
        Value *value = define(parser, graph, entries->items[index].name);
        ValueInfo *info = declare(value, entries->items[index].type);
        if (lists_initializers)
            VECTOR_PUSH(&graph->listed_inputs, info);
        if (!lists_initializers || !value->initializer)
            graph_add_input(graph, info);
    }
}

// Reads all that follows a graph's name.
static void parse_graph(Parser *parser, Graph *graph)
{
    Scanner *scanner = &parser->scanner;
    Entries entries = {0};
    old_scan_expect(scanner, "(");
    parse_entries(scanner, &entries, true);
    old_scan_expect(scanner, "=>");
    old_scan_expect(scanner, "(");
    for (size_t index = 0; old_scan_more(scanner, index, ")"); index++) {
        Read output = {.graph = graph, .type = old_scan_type(scanner)};
        output.name = old_scan_name(scanner);
        VECTOR_PUSH(&parser->reads, output);
    }
    if (old_scan_accept(scanner, "<"))
        parse_entries(scanner, &entries, false);
    old_scan_expect(scanner, "{");
    while (!old_scan_accept(scanner, "}"))
        parse_node(parser, graph);
    add_entries(parser, graph, &entries);
    VECTOR_FREE(&entries);
}

static void join_read(Parser *parser, const Read *read)
{
    Value *value = name_is_empty(read->name) ? NULL : look_up(parser, read->graph, read->name);
    if (read->node) {
        node_set_input(read->node, read->index, value);
        return;
    }
    if (!value)
        old_scan_fail(&parser->scanner, "had a name for each output");
    ValueInfo *info = &graph_add_output(read->graph, value)->info;
    info->value = value;
    info->type = read->type;
    if (value->graph == read->graph && !value->is_input && (read->type || !value->declared))
        value->declared = info;
}

// Headers

typedef struct Header {
    int64_t ir_version;
    Name *domain, *overload;
    Opsets opsets;
    bool has_opsets;
} Header;

static void parse_imports(Scanner *scanner, Header *header)
{
    header->has_opsets = true;
    old_scan_expect(scanner, "[");
    while (old_scan_more(scanner, header->opsets.count, "]")) {
        Opset opset = {.domain = old_scan_name(scanner)};
        old_scan_expect(scanner, ":");
        opset.version = old_scan_integer(scanner);
        VECTOR_PUSH(&header->opsets, opset);
    }
}

static Header parse_header(Scanner *scanner)
{
    Header header = {.domain = name_of(scanner->model, "local")};
    bool present = old_scan_accept(scanner, "<");
    for (size_t index = 0; present && old_scan_more(scanner, index, ">"); index++) {
        const Name *key = old_scan_name(scanner);
        old_scan_expect(scanner, ":");
        if (name_is(key, "ir_version"))
            header.ir_version = old_scan_integer(scanner);
        else if (name_is(key, "opset_import"))
            parse_imports(scanner, &header);
        else if (name_is(key, "domain"))
            header.domain = old_scan_name(scanner);
        else if (name_is(key, "overload"))
            header.overload = old_scan_name(scanner);
        else
            old_scan_fail(scanner, "had ir_version, opset_import, domain or overload");
    }
    return header;
}

static void import_all(Graph *graph, const Opsets *opsets)
{
    for (size_t index = 0; index < opsets->count; index++)
        graph_set_opset(graph, opsets->items[index].domain, (int32_t)opsets->items[index].version);
}

static void parse_function(Parser *parser)
{
    Header header = parse_header(&parser->scanner);
    Function *function = function_new(parser->model, header.domain, old_scan_name(&parser->scanner), header.overload);
    if (!function)
        old_scan_fail(&parser->scanner, "had a new name for each function");
    import_all(function->body, header.has_opsets ? &header.opsets : &parser->model->opsets);
    VECTOR_FREE(&header.opsets);
    parse_attributes(parser, function->body, NULL);
    parse_graph(parser, function->body);
}

void parse_dialect(Model *model, const char *text, int32_t opset)
{
    Parser parser = {.scanner = {model, text}, .model = model};
    Header header = parse_header(&parser.scanner);
    parser.imports_on_use = !header.has_opsets;
    if (!header.has_opsets)
        VECTOR_PUSH(&header.opsets, (Opset){.domain = name_of(model, ""), .version = opset});
    model->ir_version = header.ir_version ? header.ir_version : 8;
    import_all(model->graph, &header.opsets);
    VECTOR_FREE(&header.opsets);

    model->graph->name = old_scan_name(&parser.scanner);
    parse_graph(&parser, model->graph);
    while (old_scan_peek(&parser.scanner))
        parse_function(&parser);

    for (size_t index = 0; index < parser.reads.count; index++)
        join_read(&parser, &parser.reads.items[index]);
    VECTOR_FREE(&parser.reads);
    map_free(&parser.values);
}
