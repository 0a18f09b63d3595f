// The patterns are left sides of rules, matched leniently: through Casts and Reshapes, with constants that are only
// close, and with a Div by a number or a small Pow taken for a product. What the language cannot ask is asked in C.
#include "pattern.h"

#include "lib/rules/match.h"

// GELU is x/2 + x*t/2, where t is erf(x/sqrt(2)) or tanh(sqrt(2/pi) * (x + 0.044715 x^3)).
static const char gelu_text[] =
    "rule gelu(any x) {"
    "  u = Mul(0.79788456, Add(x, Mul(0.044715, x, x, x))) | Mul(0.79788456, x, Add(1, Mul(0.044715, x, x)))"
    "    | Mul(x, Add(0.79788456, Mul(0.03567741, x, x))) | Add(Mul(0.79788456, x), Mul(0.03567741, x, x, x))"
    "  t = Erf(Mul(0.70710678, x)) | Tanh(u)"
    "  y = Mul(0.5, x, Add(1, t)) | Mul(x, Add(0.5, Mul(0.5, t)))"
    "    | Mul(0.5, Add(x, Mul(x, t))) | Add(Mul(0.5, x), Mul(0.5, x, t))"
    "}";

// RMSNorm is d / sqrt(mean(d^2) + epsilon), and LayerNorm is the same with d = x - mean(x). Either may go on with a
// learned scale, and LayerNorm with a bias. TensorFlow has x*k + (bias - mean*k), with k = scale / sqrt(...).
#define STATISTICS(d)                                                                                                  \
    "  variance = ReduceMean(Mul(" d ", " d "))"                                                                       \
    "  p = Add(variance, epsilon)"                                                                                     \
    "  root = Sqrt(p) | Pow(p, 0.5)"                                                                                   \
    "  inverse = Reciprocal(root) | Div(1, root) | Pow(p, -0.5)"                                                       \
    "  normal = Div(" d ", root) | Mul(" d ", inverse)"                                                                \
    "  scaled = Mul(normal, scale)"

static const char layernorm_text[] = "rule centred(any x, any epsilon, any scale, any bias) {"
                                     "  mean = ReduceMean(x)" STATISTICS("Sub(x, mean)") //
    "  k = Mul(inverse, scale)"
    "  t = Sub(bias, Mul(mean, k))"
    "  y = Add(scaled | normal, bias) | scaled | normal | Add(Mul(x, k), t)"
    "}"
    "rule plain(any x, any epsilon, any scale) {" STATISTICS("x") "  y = scaled | normal }";

enum {
    MOST_AXES = 8
};

typedef struct Axes {
    int32_t count;
    int64_t items[MOST_AXES];
} Axes;

// A mean's axes. The count is 0 for all axes, and -1 where they are not known.
static Axes axes_of(oh_pass *pass, oh_node mean)
{
    Axes axes = {.count = -1};
    oh_attribute attribute = oh_get_attribute(pass, mean, "axes");
    oh_value input = oh_input(pass, mean, 1);
    oh_tensor tensor = oh_constant(pass, lenient_origin(pass, input));
    if (tensor && oh_element_of(pass, tensor) == OH_INT64 && oh_tensor_size(pass, tensor) <= sizeof axes.items) {
        axes.count = (int32_t)(oh_tensor_size(pass, tensor) / sizeof *axes.items);
        oh_read_tensor(pass, tensor, 0, oh_tensor_size(pass, tensor), axes.items);
    } else if (attribute.kind == OH_ATTRIBUTE_INTS && attribute.count > 0 && attribute.count <= MOST_AXES) {
        axes.count = attribute.count;
        memcpy(axes.items, attribute.items, (size_t)axes.count * sizeof *axes.items);
    } else if (!input && !attribute.reference) {
        axes.count = 0;
    }
    return axes;
}

// Statistics over the batch are another kind of normalization.
static bool spans_batch(oh_pass *pass, oh_node mean, const Axes *axes)
{
    bool has_first = axes->count == 0;
    for (int32_t index = 0; index < axes->count; index++)
        has_first |= axes->items[index] == 0;
    return has_first && oh_rank_of(pass, oh_input(pass, mean, 0)) != 1;
}

static bool is_epsilon(oh_pass *pass, oh_value value)
{
    double number = 0;
    oh_node constant = oh_made_by(pass, value, "Constant");
    if (constant && oh_has_references(pass, constant))
        return true;
    return lenient_scalar(pass, value, &number) && number >= 0 && number < 0.5;
}

static bool is_stored(oh_pass *pass, oh_value value)
{
    value = lenient_origin(pass, value);
    if (!value)
        return false;
    bool is_argument = oh_is_graph_input(pass, value) && oh_function_of(pass, oh_graph_of(pass, value));
    return is_argument || oh_constant(pass, value) || oh_initializer(pass, value);
}

// A weight, or 1 + a weight as Gemma has it.
static bool is_absent_or_parameter(oh_pass *pass, oh_value value)
{
    oh_node sum = oh_made_by(pass, value, "Add");
    return sum ? is_stored(pass, oh_input(pass, sum, 0)) && is_stored(pass, oh_input(pass, sum, 1))
               : !value || is_stored(pass, value);
}

static bool accept_layernorm(Match *match)
{
    oh_pass *pass = match->pass;
    oh_node variance = oh_producer(pass, match_value(match, "variance"));
    oh_node mean = oh_producer(pass, match_value(match, "mean"));
    Axes axes = axes_of(pass, variance), own = mean ? axes_of(pass, mean) : axes;
    return own.count == axes.count && memcmp(own.items, axes.items, sizeof own.items) == 0 &&
           !spans_batch(pass, variance, &axes) && is_epsilon(pass, match_value(match, "epsilon")) &&
           is_absent_or_parameter(pass, match_value(match, "scale")) &&
           is_absent_or_parameter(pass, match_value(match, "bias"));
}

static bool accept_gelu(Match *match)
{
    (void)match;
    return true;
}

typedef struct Pattern {
    const char *name, *text;
    bool (*accept)(Match *match);
    const char *fused[6]; // operators that are a whole block
} Pattern;

static const Pattern patterns[] = {
    {"gelu",
     gelu_text,
     accept_gelu,
     {"Gelu", "com.microsoft.Gelu", "com.microsoft.FastGelu", "com.microsoft.BiasGelu"}},
    {"layernorm",
     layernorm_text,
     accept_layernorm,
     {"LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization", "com.microsoft.SkipLayerNormalization",
      "com.microsoft.SkipSimplifiedLayerNormalization"}},
};

const char *pattern_name(size_t index)
{
    return index < sizeof patterns / sizeof *patterns ? patterns[index].name : NULL;
}

static bool is_fused(oh_pass *pass, oh_node node, const Pattern *pattern)
{
    const char *const *op = pattern->fused;
    while (*op && !oh_is_operator(pass, node, *op))
        op++;
    return *op != NULL;
}

// A Cast or a Reshape directly behind what either pattern calls t is not listed.
static bool is_listed(const Match *match, oh_node node)
{
    return !lenient_is_transparent(match->pass, node) ||
           lenient_origin(match->pass, oh_output(match->pass, node, 0)) != match_value(match, "t");
}

oh_buffer pattern_find(oh_pass *pass, const char *name)
{
    const Pattern *pattern = patterns;
    while (strcmp(pattern->name, name) != 0)
        pattern++;
    oh_buffer found = {0};
    RuleSet rules = {.only_patterns = true};
    rules_parse(pass, &rules, name, pattern->text);
    Match *match = oh_alloc(pass, sizeof *match);
    match->pass = pass;
    match->accept = pattern->accept;
    match->is_lenient = true;
    OH_FOR_EACH_NODE (pass, node, NULL) {
        if (is_fused(pass, node, pattern))
            oh_push(pass, &found, node);
        else if (match_node(match, &rules, node))
            for (int32_t index = 0; index < match->trail.node_count; index++)
                if (is_listed(match, match->nodes[index]))
                    oh_push(pass, &found, match->nodes[index]);
    }
    return found;
}
