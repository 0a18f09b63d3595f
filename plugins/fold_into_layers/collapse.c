// A chain that no layer took in becomes a Mul and an Add, or one of them, or one BatchNormalization if it had one.
#include "folder.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

#include <math.h>

// Whether the last digit may matter: sizes are computed in float and then cut, and a root wants no number below 0.
static bool needs_exact_result(const Chain *chain)
{
    static const char *const readers[] = {"Acos",  "Acosh",   "Asin",           "Atanh", "Cast",        "Ceil", "Equal",
                                          "Floor", "Greater", "GreaterOrEqual", "Less",  "LessOrEqual", "Log",  "Mod",
                                          "Pow",   "Range",   "Resize",         "Round", "Sign",        "Sqrt"};
    oh_pass *pass = chain->pass;
    OH_FOR_EACH_USE (pass, chain->result, use)
        if (node_is_among(pass, use->node, readers, sizeof readers / sizeof *readers))
            return true;
    oh_node cast = oh_made_by(pass, chain->source, "Cast");
    int32_t from = cast ? oh_element_of(pass, oh_input(pass, cast, 0)) : 0;
    return from == OH_INT64 || from == OH_INT32;
}

// It keeps the default epsilon, since some back ends refuse a smaller one.
static oh_value normalize(Folder *folder, oh_node near)
{
    oh_pass *pass = folder->pass;
    Chain *chain = &folder->chain;
    int64_t count = chain->scale.count;
    for (int64_t channel = 0; channel < count; channel++)
        chain->scale.items[channel] *= sqrt(1 + (double)1e-5F);
    vector_fill(pass, &chain->mean, count, 0);
    vector_fill(pass, &chain->variance, count, 1);
    const Vector *vectors[] = {&chain->scale, &chain->shift, &chain->mean, &chain->variance};
    oh_value inputs[5] = {chain->source};
    for (size_t index = 0; index < 4; index++)
        inputs[index + 1] = vector_constant(pass, vectors[index], near, chain->layout.element, 1, &count);
    return oh_output(pass, oh_add_node(pass, near, "", "BatchNormalization", 5, inputs, 1), 0);
}

// Why the chain must stay, or NULL.
static const char *obstacle_of(Folder *folder, bool shifts)
{
    const Chain *chain = &folder->chain;
    if (!chain_fits(chain) || (shifts && element_is_half(chain->layout.element)))
        return "the steps from here on could overflow or lose digits as one";
    if (needs_exact_result(chain))
        return "the steps from here on would round differently as one, which may matter to their reader";
    if (!folder_affords(folder, (chain->has_normalization ? 3 : 1) * chain->scale.count + shifts * chain->shift.count))
        return "the steps from here on would take too much room as one";
    return NULL;
}

void collapse_chain(Folder *folder, oh_node first)
{
    oh_pass *pass = folder->pass;
    Chain *chain = &folder->chain;
    chain_from(chain, first);
    if (chain->length < 2)
        return;
    bool shifts = !vector_is_all(&chain->shift, 0), scales = !shifts || !vector_is_all(&chain->scale, 1);
    if (!chain->has_normalization && chain->length <= scales + shifts)
        return;
    oh_node last = oh_producer(pass, chain->result);
    const char *obstacle = obstacle_of(folder, shifts);
    if (obstacle) {
        oh_skipped(pass, first, "%s", obstacle);
        for (oh_node step = first; step != last; oh_set_tag(pass, step, folder)) // so that none starts a chain again
            step = oh_only_reader(pass, oh_output(pass, step, 0));
        return;
    }
    oh_applied(pass, first, "joined with the constant steps behind it");
    oh_value value = chain->source;
    if (chain->has_normalization) {
        value = normalize(folder, last);
    } else {
        value = scales ? chain_apply(chain, last, "Mul", value, &chain->scale) : value;
        value = shifts ? chain_apply(chain, last, "Add", value, &chain->shift) : value;
    }
    chain_replace(chain, value);
}
