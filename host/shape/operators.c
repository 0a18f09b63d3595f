// The table of operators: for each, its rules from the newest version to the oldest.
#include "shape/engine.h"

typedef struct Version {
    const ShapeRule *rule;
    struct Version *older;
} Version;

typedef struct Operator {
    const Name *domain; // NULL for the default one
    const Name *op_type;
    Version *newest;
    const Schema *schema; // at `schema_opset`, the last that was asked for
    int32_t schema_opset;
} Operator;

static bool same_operator(const void *item, const void *key)
{
    const Operator *a = item;
    const Operator *b = key;
    return a->op_type == b->op_type && a->domain == b->domain;
}

static Operator key_of(const Name *domain, const Name *op_type)
{
    return (Operator){.domain = domain_is_default(domain) ? NULL : domain, .op_type = op_type};
}

static uint64_t hash_of(const Operator *key)
{
    return hash_mix(hash_mix(0, (uintptr_t)key->op_type), (uintptr_t)key->domain);
}

static Operator *find(const Shapes *shapes, const Name *domain, const Name *op_type)
{
    Operator key = key_of(domain, op_type);
    return table_find(&shapes->operators, hash_of(&key), same_operator, &key);
}

bool shape_add_rule(Shapes *shapes, const char *domain, const ShapeRule *rule)
{
    Operator key = key_of(*domain ? name_of(shapes->model, domain) : NULL, name_of(shapes->model, rule->op_type));
    Operator *entry = find(shapes, key.domain, key.op_type);
    if (!entry) {
        *map_slot(&shapes->domains, (const void *)&key.domain, sizeof key.domain) = shapes;
        entry = arena_copy(&shapes->arena, &key, sizeof key);
        table_add(&shapes->operators, hash_of(&key), entry);
    }
    Version **place = &entry->newest;
    while (*place && (*place)->rule->since > rule->since)
        place = &(*place)->older;
    if (*place && (*place)->rule->since == rule->since)
        return false;
    *place = arena_copy(&shapes->arena, &(Version){rule, *place}, sizeof(Version));
    return true;
}

void operators_add_builtin(Shapes *shapes)
{
    for (const RuleFamily *const *family = rule_families; *family; family++)
        for (size_t index = 0; index < (*family)->count; index++)
            if (!shape_add_rule(shapes, (*family)->domain, &(*family)->rules[index]))
                warning("two built-in rules for %s", (*family)->rules[index].op_type);
}

const ShapeRule *operators_find(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version)
{
    const Operator *entry = find(shapes, domain, op_type);
    for (const Version *at = entry ? entry->newest : NULL; at; at = at->older)
        if (at->rule->since <= version)
            return at->rule->infer ? at->rule : NULL;
    return NULL;
}

const ShapeRule *operators_find_nearest(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version)
{
    const Operator *entry = find(shapes, domain, op_type);
    const ShapeRule *nearest = NULL;
    for (const Version *at = entry ? entry->newest : NULL; at && !(nearest && nearest->since <= version);
         at = at->older)
        if (at->rule->infer)
            nearest = at->rule;
    return nearest;
}

bool operators_cover(const Shapes *shapes, const Name *domain)
{
    return map_get(&shapes->domains, (const void *)&domain, sizeof domain) != NULL;
}

const Attribute *operators_foreign_attribute(const Shapes *shapes, const Node *node)
{
    const Name *domain = node->in_default_domain ? NULL : node->domain;
    Operator *entry = find(shapes, domain, node->op_type);
    if (!entry)
        return NULL;
    if (entry->schema_opset != node->opset)
        entry->schema = schema_find(name_text(domain), node->op_type->text, node->opset);
    entry->schema_opset = node->opset;
    for (size_t index = 0; entry->schema && index < node->attributes.count; index++) {
        const char *name = name_text(node->attributes.items[index].name);
        // ONNX leaves names that begin with two underscores to tools, for their own notes.
        if (!(name[0] == '_' && name[1] == '_') && !schema_attribute(entry->schema, name))
            return &node->attributes.items[index];
    }
    return NULL;
}

bool shape_has_operator(const Shapes *shapes, const Name *domain, const Name *op_type, int32_t version)
{
    return operators_find(shapes, domain, op_type, version) != NULL;
}

bool shape_is_standard(const Shapes *shapes, const Node *node)
{
    return node_is_standard(node) && node->opset <= NEWEST_OPSET &&
           (node->has_new_operator || !node_state(shapes, node)->is_malformed) &&
           !(shapes->has_foreign_attributes && operators_foreign_attribute(shapes, node));
}

bool operators_are_complete(const Name *domain, int32_t version)
{
    if (domain_is_default(domain))
        return version <= NEWEST_OPSET;
    return name_is(domain, "ai.onnx.ml") && version <= NEWEST_ML_OPSET;
}
