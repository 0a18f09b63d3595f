// The list of built-in rule families. Each is a table at the end of the file that its name starts with.
#include "shape/rule.h"

#define FAMILIES(X)                                                                                                    \
    X(activation_rules)                                                                                                \
    X(attention_preview_rules)                                                                                         \
    X(attention_rules)                                                                                                 \
    X(binary_rules)                                                                                                    \
    X(control_rules)                                                                                                   \
    X(convolution_rules)                                                                                               \
    X(einsum_rules)                                                                                                    \
    X(generator_rules)                                                                                                 \
    X(image_rules)                                                                                                     \
    X(indexing_rules)                                                                                                  \
    X(layout_rules)                                                                                                    \
    X(loss_rules)                                                                                                      \
    X(matrix_rules)                                                                                                    \
    X(ml_rules)                                                                                                        \
    X(normalization_rules)                                                                                             \
    X(pooling_rules)                                                                                                   \
    X(quantization_rules)                                                                                              \
    X(random_rules)                                                                                                    \
    X(recurrent_rules)                                                                                                 \
    X(reduction_rules)                                                                                                 \
    X(reshape_rules)                                                                                                   \
    X(resize_rules)                                                                                                    \
    X(selection_rules)                                                                                                 \
    X(sequence_rules)                                                                                                  \
    X(signal_rules)                                                                                                    \
    X(slice_rules)                                                                                                     \
    X(strings_rules)                                                                                                   \
    X(unary_rules)

#define DECLARE(family) extern const RuleFamily family;
#define ADDRESS(family) &(family),

FAMILIES(DECLARE)

const RuleFamily *const rule_families[] = {FAMILIES(ADDRESS) NULL};
