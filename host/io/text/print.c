// The model as text that onnx.parser reads. The syntax has no place for a type beside a node, so the types of a node's
// outputs follow it as a comment. A small model is printed whole, and reads back. Any other is an outline, where a
// weight has no elements, as in `float[768,768] w = {}`; what else is left out has a comment that our parser refuses.
#include "io/text/print.h"

#include "io/origin.h"
#include "io/text/print_header.h"
#include "io/text/print_literal.h"
#include "io/text/print_tensor.h"

#include <inttypes.h>

typedef struct Printer {
    FILE *stream;
    Text line;
    uint32_t indent;
    bool is_whole;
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

static void put_declaration(Printer *printer, const Name *name, const Type *type, Bytes encoded)
{
    if (print_type(&printer->line, type, encoded))
        put(printer, " ");
    print_name(&printer->line, name);
}

static void put_left_out(Printer *printer, size_t count, const char *unit)
{
    text_format(&printer->line, "  # %zu %s left out", count, unit);
    new_line(printer);
}

static void put_string(Printer *printer, Bytes string)
{
    bool is_shown = printer->is_whole || string.size <= PRINT_LONGEST_STRING;
    print_lines(&printer->line, is_shown ? string : (Bytes){0});
    if (!is_shown)
        put_left_out(printer, string.size, "bytes");
}

static void put_tensor(Printer *printer, const Tensor *tensor, bool is_sparse)
{
    put(printer, print_type(&printer->line, tensor->type, (Bytes){0}) ? " " : "? ");
    if (is_sparse) {
        put(printer, "{}");
        put_left_out(printer, (size_t)type_count(tensor->type), "items");
        return;
    }
    // onnx's parser takes no quoted name here.
    if (tensor->origin && print_is_identifier(tensor->origin->name)) {
        text_append(&printer->line, tensor->origin->name.data, tensor->origin->name.size);
        put(printer, " ");
    }
    print_elements(&printer->line, tensor, printer->is_whole);
}

static void put_item(Printer *printer, const Attribute *attribute, uint32_t index)
{
    switch (attribute->kind) {
    case ATTRIBUTE_FLOAT:
    case ATTRIBUTE_FLOATS:
        print_real(&printer->line, attribute->floats[index], true);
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
        put(printer, print_can_name_subgraph(attribute->graphs[index]->name) ? attribute->graphs[index]->name->text
                                                                             : "subgraph");
        print_graph(printer, attribute->graphs[index]);
        break;
    case ATTRIBUTE_TYPE:
    case ATTRIBUTE_TYPES:
        if (!print_type(&printer->line, attribute->types[index], (Bytes){0}))
            put(printer, "?");
        break;
    default:
        put_tensor(printer, attribute->tensors[index],
                   attribute->kind == ATTRIBUTE_SPARSE_TENSOR || attribute->kind == ATTRIBUTE_SPARSE_TENSORS);
    }
}

static void put_attribute(Printer *printer, const Attribute *attribute)
{
    int32_t kind = attribute->kind;
    const char *kind_name = print_attribute_kind(kind);
    bool is_list = (kind >= ATTRIBUTE_FLOATS && kind <= ATTRIBUTE_GRAPHS) || kind == ATTRIBUTE_SPARSE_TENSORS ||
                   kind == ATTRIBUTE_TYPES;
    bool is_shown = printer->is_whole || attribute->count <= PRINT_LONGEST_LIST || attribute_holds_graphs(attribute);
    uint32_t shown = is_shown ? attribute->count : 0;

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
    } else if (attribute->encoded.data) {
        put_left_out(printer, attribute->encoded.size, "bytes");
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

static bool is_blank(Dim dim)
{
    return dim.symbol && !dim.symbol->name;
}

// Inference may doubt a declared shape, above all behind an operator that it has no rule for.
static bool declares_more(const Value *value)
{
    const Type *known = value->type, *declared = value->declared ? value->declared->type : NULL;
    if (!declared || type_conflicts(known, declared))
        return false;
    for (; known && declared->inner; known = known->inner)
        declared = declared->inner;
    if (!known || known->rank < declared->rank)
        return true;
    for (int32_t axis = 0; axis < declared->rank; axis++)
        if (is_blank(known->dims[axis]) && !is_blank(declared->dims[axis]))
            return true;
    return false;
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
        if (output && declares_more(output)) {
            put(printer, " (declared ");
            type_format(&printer->line, output->declared->type);
            put(printer, ")");
        }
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

// A type that is read back is a declaration, so a whole model shows an inferred one only where the writer would.
static void put_info(Printer *printer, const Value *value, const ValueInfo *info, bool prefers_inferred)
{
    const Type *inferred = value ? value->type : NULL;
    if (type_is_tensor(inferred) && !inferred->element)
        inferred = NULL;
    prefers_inferred |= !printer->is_whole || type_conflicts(inferred, info->type);
    put_declaration(printer, value ? value->name : info->name, prefers_inferred && inferred ? inferred : info->type,
                    info->encoded_type);
}

static void print_signature(Printer *printer, const Graph *graph)
{
    bool lists_initializers = graph->model->ir_version < 4;
    ValueInfo *const *inputs = lists_initializers ? graph->listed_inputs.items : graph->inputs.items;
    size_t count = lists_initializers ? graph->listed_inputs.count : graph->inputs.count;
    put(printer, " (");
    for (size_t index = 0, shown = 0; index < count; index++) {
        if (inputs[index]->value->object.erased)
            continue;
        put_separator(printer, shown++);
        put_info(printer, inputs[index]->value, inputs[index], false);
    }
    put(printer, ") => (");
    for (size_t index = 0; index < graph->outputs.count; index++) {
        const Output *output = graph->outputs.items[index];
        put_separator(printer, index);
        put_info(printer, output->use.value, &output->info, graph == graph->model->graph && !output->info.type);
    }
    put(printer, ")");
}

static void start_entry(Printer *printer, size_t index)
{
    put(printer, index ? "," : " <");
    new_line(printer);
}

// The initializers and the `value_info`, between < and >.
static void print_entries(Printer *printer, const Graph *graph)
{
    size_t count = 0;
    printer->indent++;
    for (size_t index = 0; index < graph->initializers.count; index++) {
        const Value *value = graph->initializers.items[index];
        if (value->object.erased || !value->initializer)
            continue;
        start_entry(printer, count++);
        put_declaration(printer, value->name, value->initializer->type, (Bytes){0});
        put(printer, " = ");
        print_elements(&printer->line, value->initializer, printer->is_whole);
    }
    for (size_t index = 0; printer->is_whole && index < graph->value_infos.count; index++) {
        const ValueInfo *info = graph->value_infos.items[index];
        const Value *value = info->value;
        if (value && (value->object.erased || value_is_orphan(value) || !value->name))
            continue;
        start_entry(printer, count++);
        put_info(printer, value, info, value && value->producer && !value->output_count && !graph->function);
    }
    printer->indent--;
    if (count) {
        new_line(printer);
        put(printer, ">");
    }
}

// Prints all that follows the graph's name.
static void print_graph(Printer *printer, const Graph *graph)
{
    print_signature(printer, graph);
    print_entries(printer, graph);
    put(printer, " {");
    printer->indent++;
    FOR_EACH_NODE (node, graph)
        print_node(printer, node);
    printer->indent--;
    new_line(printer);
    put(printer, "}");
}

static void print_training_info(Printer *printer, const Extras *extras)
{
    Field field;
    for (Cursor cursor = wire_cursor(extras->unknown); wire_next(&cursor, &field);) {
        if (field.number == FIELD_MODEL_TRAINING_INFO) {
            put(printer, "# training_info\n");
            put_left_out(printer, field.payload.size, "bytes");
        }
    }
}

static void print_function(Printer *printer, const Function *function)
{
    put(printer, "\n\n");
    print_function_header(&printer->line, function, printer->is_whole);
    new_line(printer);
    print_name(&printer->line, function->body->name);
    put_attributes(printer, &function->attributes);
    print_graph(printer, function->body);
}

void print_model(FILE *stream, const Model *model)
{
    Printer printer = {.stream = stream, .is_whole = print_is_small(model)};
    print_model_header(&printer.line, model, printer.is_whole);
    new_line(&printer);
    print_name(&printer.line, model->graph->name);
    print_graph(&printer, model->graph);
    for (size_t index = 0; index < model->functions.count; index++)
        if (!model->functions.items[index]->body->object.erased)
            print_function(&printer, model->functions.items[index]);
    new_line(&printer);
    if (model->extras)
        print_training_info(&printer, model->extras);
    text_free(&printer.line);
}
