// Operators as a user names them in a parameter: "Add" in the default domain, "com.microsoft.Gelu" in another.
#ifndef ONNXHOST_HELPERS_OPERATORS_H
#define ONNXHOST_HELPERS_OPERATORS_H

#include "../graph.h"

#include <string.h>

// Whether a node is the operator of that full name. False for NULL.
static inline int32_t oh_is_operator(oh_pass *pass, oh_node node, const char *full_name)
{
    const char *dot = strrchr(full_name, '.');
    if (!dot)
        return oh_is_op(pass, node, full_name);
    if (!node || strcmp(oh_op_type(pass, node), dot + 1) != 0)
        return 0;
    const char *domain = *oh_domain(pass, node) ? oh_domain(pass, node) : "ai.onnx";
    size_t length = (size_t)(dot - full_name);
    return strlen(domain) == length && strncmp(domain, full_name, length) == 0;
}

// Whether a node is one of the operators in a parameter that is a list of full names.
static inline int32_t oh_is_listed_operator(oh_pass *pass, oh_node node, const oh_setting *list)
{
    for (int32_t index = 0; list && index < list->count; index++)
        if (oh_is_operator(pass, node, list->items[index]->text))
            return 1;
    return 0;
}

#endif
