// A survey as the report has it: whole, where the screen leaves things out.
#include "driver/info/fixing.h"

#include <inttypes.h>
#include <string.h>

static void append_text(Text *json, const char *before, const char *text)
{
    text_append_string(json, before);
    if (text)
        text_append_json(json, text, strlen(text));
    else
        text_append_string(json, "null");
}

static void append_shape(Text *json, const Type *type)
{
    text_append_string(json, type_rank(type) < 0 ? ", \"shape\": null" : ", \"shape\": [");
    for (int32_t axis = 0; axis < type_rank(type); axis++) {
        Dim dim = type->dims[axis];
        text_append_string(json, axis ? ", " : "");
        if (dim_is_number(dim) && dim.number >= 0)
            text_format(json, "%" PRId64, dim.number);
        else
            append_text(json, "", dim.symbol && !name_is_empty(dim.symbol->name) ? dim.symbol->name->text : NULL);
    }
    text_append_string(json, type_rank(type) < 0 ? "" : "]");
}

static void append_listing(Text *json, const Survey *survey, const char *key, const Listing *listing)
{
    text_format(json, ",\n      \"%s\": [", key);
    Text type = {0};
    for (size_t index = 0; index < listing->count; index++) {
        const Listed *item = &listing->items[index];
        append_text(json, index ? ",\n        {\"name\": " : "\n        {\"name\": ", name_text(item->name));
        text_clear(&type);
        type_format(&type, item->type);
        append_text(json, ", \"type\": ", text_string(&type));
        append_shape(json, item->type);
        if (listing == &survey->inputs)
            text_format(json, ", \"has_default\": %s", item->default_type ? "true" : "false");
        if (listing == &survey->largest)
            text_format(json, ", \"bytes\": %" PRIu64, item->bytes);
        text_append_string(json, "}");
    }
    text_append_string(json, "]");
    text_free(&type);
}

static void append_cost(Text *json, const Survey *survey)
{
    const Cost *cost = &survey->cost;
    text_format(json, ",\n      \"multiply_adds\": {\"fixed\": %.0f, \"dynamic_nodes\": %zu, \"uncounted_nodes\": %zu",
                cost->fixed, cost->dynamic, cost->uncounted);
    append_text(json, ", \"formula\": ", survey_formula(survey));
    text_append_string(json, "}");
}

static void append_fixes(Text *json, const Survey *survey)
{
    Fixes fixes = fixing_find(survey);
    for (int is_shape = 0; is_shape < 2; is_shape++) {
        text_append_string(json, is_shape ? "}, \"inputs\": {" : ",\n      \"set_shapes\": {\"dims\": {");
        for (size_t index = 0, listed = 0; index < fixes.count; index++) {
            const Fix *fix = &fixes.items[index];
            if (fix->is_shape != is_shape)
                continue;
            text_append_string(json, listed++ ? ", " : "");
            fixing_append_json(json, fix);
        }
    }
    text_append_string(json, "}}");
    fixing_free(&fixes);
}

void survey_append_json(Text *json, const Survey *survey)
{
    if (!survey) {
        text_append_string(json, "null");
        return;
    }
    text_format(json, "{\n      \"ir_version\": %" PRId64, survey->ir_version);
    append_text(json, ",\n      \"producer\": ", survey->producer.data);
    text_append_string(json, ",\n      \"opsets\": {");
    for (size_t index = 0; index < survey->opsets.count; index++) {
        append_text(json, index ? ", " : "", survey_domain(&survey->opsets.items[index]));
        text_format(json, ": %" PRId64, survey->opsets.items[index].version);
    }
    text_append_string(json, "}");
    append_listing(json, survey, "inputs", &survey->inputs);
    append_listing(json, survey, "outputs", &survey->outputs);
    text_format(json, ",\n      \"nodes\": %zu, \"subgraphs\": %zu, \"functions\": %zu,\n      \"weights\": {",
                survey->nodes, survey->subgraphs, survey->functions);
    for (size_t index = 0; index < survey->weights.count; index++) {
        const WeightTotal *total = &survey->weights.items[index];
        text_format(json, "%s\"%s\": {\"tensors\": %zu, \"elements\": %.0f, \"bytes\": %.0f}", index ? ", " : "",
                    total->element, total->tensors, total->elements, total->bytes);
    }
    text_append_string(json, "}");
    append_listing(json, survey, "largest_weights", &survey->largest);
    append_cost(json, survey);
    append_fixes(json, survey);
    text_append_string(json, "\n    }");
}
