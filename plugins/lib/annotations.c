#include "annotations.h"

#include "names.h"

// An output's name lasts, whereas a rewrite may hand it on to another value.
static Names *output_names(oh_pass *pass)
{
    static const char key[] = "the names of outputs";
    Names *names = oh_recall(pass, key, sizeof key);
    if (!names) {
        names = names_new(pass);
        OH_FOR_EACH_GRAPH (pass, graph)
            for (int32_t index = 0; index < oh_graph_output_count(pass, graph); index++)
                names_set(names, oh_name(pass, oh_graph_output(pass, graph, index)), graph);
        oh_remember(pass, key, sizeof key, names);
    }
    return names;
}

// The host has such a value count as an output, although no graph lists it.
bool value_is_annotated(oh_pass *pass, oh_value value)
{
    return value && oh_is_graph_output(pass, value) && !names_get(output_names(pass), oh_name(pass, value));
}
