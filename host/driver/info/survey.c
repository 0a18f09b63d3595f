#include "driver/info/survey.h"

#include "io/wire/fields.h"
#include "io/wire/wire.h"

#include <string.h>

static void note_producer(Survey *survey, const Extras *extras)
{
    Bytes name = {0}, version = {0};
    Field field;
    for (Cursor cursor = wire_cursor(extras->unknown); wire_next(&cursor, &field);) {
        if (field.number == FIELD_MODEL_PRODUCER_NAME && field.wire == WIRE_BYTES)
            name = field.payload;
        if (field.number == FIELD_MODEL_PRODUCER_VERSION && field.wire == WIRE_BYTES)
            version = field.payload;
    }
    if (name.size)
        text_append_escaped(&survey->producer, name.data, name.size);
    if (name.size && version.size) {
        text_append_string(&survey->producer, " ");
        text_append_escaped(&survey->producer, version.data, version.size);
    }
}

static void note_interface(Survey *survey, const Graph *graph)
{
    for (size_t index = 0; index < graph->inputs.count; index++) {
        const ValueInfo *info = graph->inputs.items[index];
        const Tensor *fallback = info->value->initializer;
        VECTOR_PUSH(&survey->inputs, (Listed){info->value->name, info->type, fallback ? fallback->type : NULL, 0});
    }
    for (size_t index = 0; index < graph->outputs.count; index++) {
        const Output *output = graph->outputs.items[index];
        const Type *declared = output->info.type, *inferred = output->use.value->type;
        bool is_bare = !declared || (type_rank(declared) < 0 && type_rank(inferred) >= 0);
        VECTOR_PUSH(&survey->outputs, (Listed){.name = output->use.value->name, .type = is_bare ? inferred : declared});
    }
}

static void rank_weight(Listing *largest, Listed weight)
{
    if (largest->count < SURVEY_LARGEST)
        VECTOR_PUSH(largest, weight);
    else if (weight.bytes <= largest->items[largest->count - 1].bytes)
        return;
    size_t place = largest->count - 1;
    for (; place && largest->items[place - 1].bytes < weight.bytes; place--)
        largest->items[place] = largest->items[place - 1];
    largest->items[place] = weight;
}

static void note_weight(Survey *survey, const Value *value, const Tensor *tensor)
{
    if (!value || !tensor)
        return;
    bool is_sparse = tensor->storage == STORAGE_SPARSE && tensor->values && tensor->indices;
    uint64_t bytes = is_sparse ? tensor->values->size + tensor->indices->size : tensor->size;
    const char *element = element_name(type_element(tensor->type));
    element = element ? element : "unknown";
    size_t index = 0;
    while (index < survey->weights.count && strcmp(survey->weights.items[index].element, element) != 0)
        index++;
    if (index == survey->weights.count)
        VECTOR_PUSH(&survey->weights, (WeightTotal){.element = element});
    WeightTotal *total = &survey->weights.items[index];
    int64_t count = type_count(tensor->type);
    total->tensors++;
    total->elements += count > 0 ? (double)count : 0;
    total->bytes += (double)bytes;
    rank_weight(&survey->largest, (Listed){.name = value->name, .type = tensor->type, .bytes = bytes});
}

// Some exporters keep every weight in a Constant node.
static void note_graph(Survey *survey, const Graph *graph)
{
    survey->subgraphs += graph->parent != NULL;
    survey->functions += graph->function && !graph->parent;
    for (size_t index = 0; index < graph->initializers.count; index++) {
        const Value *value = graph->initializers.items[index];
        if (!value->object.erased)
            note_weight(survey, value, value->initializer);
    }
    FOR_EACH_NODE (node, graph) {
        survey->nodes++;
        if (name_is(node->op_type, "Constant") && node_is_standard(node) && node->attributes.count)
            note_weight(survey, node_output(node, 0), constant_tensor(graph->model, node->attributes.items));
    }
}

static int compare_totals(const void *a, const void *b)
{
    const WeightTotal *first = a, *second = b;
    return first->bytes == second->bytes  ? strcmp(first->element, second->element)
           : first->bytes < second->bytes ? 1
                                          : -1;
}

Survey *survey_take(Model *model, Shapes *shapes)
{
    shape_settle(shapes);
    Survey *survey = memory_new(1, sizeof *survey);
    survey->ir_version = model->ir_version;
    if (model->extras)
        note_producer(survey, model->extras);
    for (size_t index = 0; index < model->opsets.count; index++)
        VECTOR_PUSH(&survey->opsets, model->opsets.items[index]);
    note_interface(survey, model->graph);
    FOR_EACH_GRAPH (graph, model)
        note_graph(survey, graph);
    if (survey->weights.count)
        qsort(survey->weights.items, survey->weights.count, sizeof(WeightTotal), compare_totals);
    survey->cost = cost_of_model(model, shapes);
    return survey;
}

const char *survey_domain(const Opset *opset)
{
    return domain_is_default(opset->domain) ? "ai.onnx" : opset->domain->text;
}

const char *survey_formula(const Survey *survey)
{
    const Symbol *symbol = survey->cost.total.symbol;
    return symbol && !name_is_empty(symbol->name) ? symbol->name->text : NULL;
}
