// The model as text that onnx.parser reads. The syntax has no place for a type beside a node, so the types of a node's
// outputs follow it as a comment. A weight is written with no elements, as `float[768,768] w = {}`.
#include "io/text/print.h"

#include "io/text/print_literal.h"

#include <inttypes.h>

// Longer lists and strings in attributes are weights in all but name, such as a tree ensemble's.
enum {
    LONGEST_LIST = 256,
    LONGEST_STRING = 1024,
};

typedef struct Printer {
    FILE *stream;
    Text line;
    uint32_t indent;
} Printer;

static void print_graph(Printer *printer, const Graph *graph);

static void put(Printer *printer, const char *text)
{
    text_append_string(&printer->line, text);
}

static void put_separator(Printer *printer, size_t index)
{
    put(printer, index ? ", " : "");
}

static void flush(Printer *printer)
{
    fwrite(text_string(&printer->line), 1, printer->line.size, printer->stream);
    text_clear(&printer->line);
}

static void new_line(Printer *printer)
{
    put(printer, "\n");
    flush(printer);
    for (uint32_t level = 0; level < printer->indent; level++)
        put(printer, "  ");
}

static void put_value(Printer *printer, const Value *value)
{
    print_name(&printer->line, value ? value->name : NULL);
}

static void put_declaration(Printer *printer, const Value *value, const Type *type)
{
    if (print_type(&printer->line, type))
        put(printer, " ");
    put_value(printer, value);
}

static void put_left_out(Printer *printer, size_t count, const char *unit)
{
    text_format(&printer->line, "  # %zu %s left out", count, unit);
    new_line(printer);
}

static void put_string(Printer *printer, Bytes string)
{
    print_string(&printer->line, string.data, string.size > LONGEST_STRING ? 0 : string.size);
    if (string.size > LONGEST_STRING)
        put_left_out(printer, string.size, "bytes");
}

static void put_item(Printer *printer, const Attribute *attribute, uint32_t index)
{
    switch (attribute->kind) {
    case ATTRIBUTE_FLOAT:
    case ATTRIBUTE_FLOATS:
        print_float(&printer->line, attribute->floats[index]);
        break;
    case ATTRIBUTE_INT:
    case ATTRIBUTE_INTS:
        text_format(&printer->line, "%" PRId64, attribute->ints[index]);
        break;
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_STRINGS:
        put_string(printer, attribute->strings[index]);
        break;
    case ATTRIBUTE_GRAPH:
    case ATTRIBUTE_GRAPHS:
        // Here the parser would take a quoted name for a string.
        put(printer, print_is_bare(attribute->graphs[index]->name) ? attribute->graphs[index]->name->text : "subgraph");
        print_graph(printer, attribute->graphs[index]);
        break;
    case ATTRIBUTE_TYPE:
    case ATTRIBUTE_TYPES:
        if (!print_type(&printer->line, attribute->types[index]))
            put(printer, "?");
        break;
    default:
        put(printer, print_type(&printer->line, attribute->tensors[index]->type) ? " " : "? ");
        print_elements(&printer->line, attribute->tensors[index]);
    }
}

static void put_attribute(Printer *printer, const Attribute *attribute)
{
    int32_t kind = attribute->kind;
    const char *kind_name = print_attribute_kind(kind);
    bool is_list = (kind >= ATTRIBUTE_FLOATS && kind <= ATTRIBUTE_GRAPHS) || kind == ATTRIBUTE_SPARSE_TENSORS ||
                   kind == ATTRIBUTE_TYPES;
    uint32_t shown = attribute->count > LONGEST_LIST && !attribute_holds_graphs(attribute) ? 0 : attribute->count;

    print_name(&printer->line, attribute->name);
    if (kind_name && (attribute->reference || !shown))
        text_format(&printer->line, ": %s", kind_name);
    if (attribute->reference) {
        put(printer, " = @");
        print_name(&printer->line, attribute->reference);
    } else if (kind_name) {
        put(printer, is_list ? " = [" : " = ");
        for (uint32_t index = 0; index < shown; index++) {
            put_separator(printer, index);
            put_item(printer, attribute, index);
        }
        if (shown < attribute->count)
            put_left_out(printer, attribute->count, "items");
        put(printer, is_list ? "]" : "");
    }
}

static void put_attributes(Printer *printer, const Attributes *attributes)
{
    for (uint32_t index = 0; index < attributes->count; index++) {
        put(printer, index ? ", " : " <");
        put_attribute(printer, &attributes->items[index]);
    }
    put(printer, attributes->count ? ">" : "");
}

static void put_output_types(Printer *printer, const Node *node)
{
    for (uint32_t index = 0; index < node->output_count; index++) {
        const Value *output = node->outputs[index];
        put(printer, index ? ", " : "  # ");
        if (output && output->type)
            type_format(&printer->line, output->type);
        else
            put(printer, output ? "?" : "none");
    }
}

static void print_node(Printer *printer, const Node *node)
{
    new_line(printer);
    if (!name_is_empty(node->name)) {
        put(printer, "[");
        print_name(&printer->line, node->name);
        put(printer, "] ");
    }
    for (uint32_t index = 0; index < node->output_count; index++) {
        put_separator(printer, index);
        put_value(printer, node->outputs[index]);
    }
    put(printer, " = ");
    print_operator(&printer->line, node);
    put_attributes(printer, &node->attributes);
    put(printer, " (");
    for (uint32_t index = 0; index < node->input_count; index++) {
        put_separator(printer, index);
        put_value(printer, node->inputs[index].value);
    }
    put(printer, ")");
    put_output_types(printer, node);
}

static void put_port(Printer *printer, const Value *value, const ValueInfo *info)
{
    put_declaration(printer, value, value && value->type ? value->type : info->type);
}

static void print_signature(Printer *printer, const Graph *graph)
{
    put(printer, " (");
    for (size_t index = 0; index < graph->inputs.count; index++) {
        put_separator(printer, index);
        put_port(printer, graph->inputs.items[index]->value, graph->inputs.items[index]);
    }
    put(printer, ") => (");
    for (size_t index = 0; index < graph->outputs.count; index++) {
        put_separator(printer, index);
        put_port(printer, graph->outputs.items[index]->use.value, &graph->outputs.items[index]->info);
    }
    put(printer, ")");
}

static void print_initializers(Printer *printer, const Graph *graph)
{
    bool any = false;
    printer->indent++;
    for (size_t index = 0; index < graph->initializers.count; index++) {
        const Value *value = graph->initializers.items[index];
        if (value->object.erased || !value->initializer)
            continue;
        put(printer, any ? "," : " <");
        any = true;
        new_line(printer);
        put_declaration(printer, value, value->initializer->type);
        put(printer, " = ");
        print_elements(&printer->line, value->initializer);
    }
    printer->indent--;
    if (any) {
        new_line(printer);
        put(printer, ">");
    }
}

// Prints all that follows the graph's name.
static void print_graph(Printer *printer, const Graph *graph)
{
    print_signature(printer, graph);
    print_initializers(printer, graph);
    put(printer, " {");
    printer->indent++;
    FOR_EACH_NODE (node, graph)
        print_node(printer, node);
    printer->indent--;
    new_line(printer);
    put(printer, "}");
}

static void put_quoted(Printer *printer, const Name *name)
{
    print_string(&printer->line, name_text(name), name ? name->size : 0);
}

// Ends a header, and starts the graph or the function that it belongs to.
static void print_imports_and_name(Printer *printer, const Graph *graph)
{
    const Opsets *opsets = graph_opsets(graph);
    put(printer, ", opset_import: [");
    for (size_t index = 0; index < opsets->count; index++) {
        put_separator(printer, index);
        put_quoted(printer, opsets->items[index].domain);
        text_format(&printer->line, ": %" PRId64, opsets->items[index].version);
    }
    put(printer, "]>");
    new_line(printer);
    print_name(&printer->line, graph->name);
}

static void print_function(Printer *printer, const Function *function)
{
    put(printer, "\n\n<domain: ");
    put_quoted(printer, function->domain);
    if (!name_is_empty(function->overload)) {
        put(printer, ", overload: ");
        put_quoted(printer, function->overload);
    }
    print_imports_and_name(printer, function->body);
    put_attributes(printer, &function->attributes);
    print_graph(printer, function->body);
}

void print_model(FILE *stream, const Model *model)
{
    Printer printer = {.stream = stream};
    text_format(&printer.line, "<ir_version: %" PRId64, model->ir_version);
    print_imports_and_name(&printer, model->graph);
    print_graph(&printer, model->graph);
    for (size_t index = 0; index < model->functions.count; index++)
        if (!model->functions.items[index]->body->object.erased)
            print_function(&printer, model->functions.items[index]);
    new_line(&printer);
    text_free(&printer.line);
}
