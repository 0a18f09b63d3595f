// Element types that the target's version of an operator does not take. The node is put between Casts where a type
// that it does take holds every value, and computing in that type gives the same result, or one that is rounded less.
#include "misfits.h"

#include "lib/numbers.h"

// These only move, compare or wrap integers.
static const char *const exact_on_integers[] = {
    "Add",  "ArgMax",  "ArgMin",    "Clip",      "CumSum", "Div",     "Equal", "Flatten", "GatherND",
    "Gemm", "Greater", "Less",      "MatMul",    "Max",    "MaxPool", "Min",   "Mul",     "Pad",
    "Pow",  "PRelu",   "ReduceMax", "ReduceMin", "Relu",   "Sub",     "TopK",  NULL};
// In floating point these would round, or not wrap.
static const char *const need_integers[] = {"Add", "Div", "Gemm", "MatMul", "Mul", "PRelu", "Sub", NULL};
// An attribute fixes a type of these, or their rounding is their meaning.
static const char *const fixed_types[] = {
    "Cast", "CastLike", "Constant", "ConstantOfShape", "DequantizeLinear", "QLinearMatMul", "QuantizeLinear", NULL};

static bool is_among(const char *op_type, const char *const *list)
{
    while (*list && strcmp(*list, op_type) != 0)
        list++;
    return *list != NULL;
}

#define BIT(element) (UINT64_C(1) << (element))
#define SMALL_INTEGERS (BIT(OH_BOOL) | BIT(OH_INT8) | BIT(OH_UINT8) | BIT(OH_INT16) | BIT(OH_UINT16))
#define HALVES (BIT(OH_FLOAT16) | BIT(OH_BFLOAT16))
#define INTEGERS (SMALL_INTEGERS | BIT(OH_INT32) | BIT(OH_UINT32) | BIT(OH_INT64) | BIT(OH_UINT64))

// The types to compute in, the best first, and those whose every value each holds.
static const struct {
    int32_t element;
    uint64_t holds;
} carriers[] = {
    {OH_INT32, SMALL_INTEGERS | BIT(OH_INT32)},
    {OH_INT64, INTEGERS & ~BIT(OH_UINT64)},
    {OH_FLOAT, SMALL_INTEGERS | HALVES | BIT(OH_FLOAT)},
    {OH_DOUBLE, SMALL_INTEGERS | HALVES | BIT(OH_FLOAT) | BIT(OH_INT32) | BIT(OH_UINT32) | BIT(OH_DOUBLE)},
};

// The type for the operands of one type variable, which have the types `found`; 0 if there is none.
static int32_t carrier_for(const char *op_type, uint64_t found, uint64_t taken)
{
    if (!(found & (found - 1)) && found & taken)
        return __builtin_ctzll(found);
    if (found & INTEGERS && !is_among(op_type, exact_on_integers))
        return 0;
    if (found & INTEGERS && is_among(op_type, need_integers))
        taken &= INTEGERS;
    // Pow is computed in double anyway, so a large exponent is rounded either way.
    if (strcmp(op_type, "Pow") == 0 && found & (BIT(OH_INT64) | BIT(OH_UINT64)))
        return OH_DOUBLE;
    for (size_t index = 0; index < sizeof carriers / sizeof *carriers; index++)
        if (taken & BIT(carriers[index].element) && !(found & ~carriers[index].holds))
            return carriers[index].element;
    return 0;
}

// The greatest or the least of no elements is the carrier's limit, which a Cast does not turn into that of int8.
static void bound_empty_extreme(const Site *site)
{
    oh_pass *pass = site->pass;
    bool is_max = oh_is_op(pass, site->node, "ReduceMax");
    if (!is_max && !oh_is_op(pass, site->node, "ReduceMin"))
        return;
    int32_t rank = site_rank(site), carrier = oh_element_of(pass, site_input(site, 0));
    if (rank < 0 || !oh_dim_at_most(pass, oh_number(1), oh_dim_product(pass, site->input_types[0], 0, rank))) {
        unsigned char limit[sizeof(double)];
        number_store(carrier, limit, 0, is_max ? INT8_MIN : INT8_MAX);
        oh_insert_after(pass, site->node, 0, is_max ? "Max" : "Min",
                        oh_small_constant(pass, site->graph, carrier, -1, limit, element_size(carrier)), NULL);
    }
}

static void cast_result(const Site *site, int32_t index, int32_t element)
{
    oh_pass *pass = site->pass;
    // The greatest of no elements is the lowest number, which must become false.
    if (element == OH_BOOL && strcmp(oh_op_type(pass, site->node), "ReduceMax") == 0) {
        int32_t carrier = oh_element_of(pass, site_input(site, 0));
        unsigned char zero[sizeof(double)] = {0};
        oh_insert_after(pass, site->node, index, "Greater",
                        oh_small_constant(pass, site->graph, carrier, -1, zero, element_size(carrier)), NULL);
    } else {
        oh_set_int(pass, oh_insert_after(pass, site->node, index, "Cast", NULL, NULL), "to", element);
        if (element == OH_INT8)
            bound_empty_extreme(site);
    }
}

static bool cast_around(Site *site, const Schema *own, const Schema *other)
{
    int32_t count = operand_count(site), chosen[MOST_VARIABLES] = {0};
    int32_t *elements = oh_alloc(site->pass, (uint64_t)count * sizeof *elements);
    uint64_t found[MOST_VARIABLES] = {0};
    for (int32_t place = 0; place < count; place++) {
        Operand operand = operand_at(site, own, other, place);
        elements[place] = operand_element(site, &operand);
        if (operand.other && !elements[place])
            return false;
        if (operand.other && operand_variable(operand.other))
            found[operand_variable(operand.other)] |= BIT(elements[place]);
        else if (operand.other && !operand_takes(operand.other, elements[place]) && operand.is_output)
            return false;
    }
    for (int32_t place = 0; place < count; place++) {
        Operand operand = operand_at(site, own, other, place);
        if (!operand.other)
            continue;
        int32_t variable = operand_variable(operand.other);
        chosen[variable] =
            carrier_for(own->op_type, variable ? found[variable] : BIT(elements[place]), operand.other->elements);
        if (!chosen[variable])
            return false;
    }
    int32_t data = 0;
    for (int32_t place = 0; place < count; place++) {
        Operand operand = operand_at(site, own, other, place);
        int32_t carrier = !operand.other ? 0
                          : operand_variable(operand.other)
                              ? chosen[operand_variable(operand.other)]
                              : carrier_for(own->op_type, BIT(elements[place]), operand.other->elements);
        data = place ? data : carrier;
        // An input that is an attribute in the other version may share the data's type in this one.
        if (!operand.other && operand.value && operand.own && operand.own->variable == own->inputs[0].variable)
            carrier = operand.is_output ? 0 : data;
        if (carrier && carrier != elements[place] && operand.is_output)
            cast_result(site, operand.index, elements[place]);
        else if (carrier && carrier != elements[place])
            oh_set_input(site->pass, site->node, operand.index, site_cast(site, operand.value, carrier));
    }
    return true;
}

static oh_value pick(const Site *site, const char *comparison, oh_value a, oh_value b)
{
    return oh_compute(site->pass, site->node, "Where", site_compute(site, comparison, a, b), a, b);
}

// No type holds all integers of 64 bits, but those can be compared.
static bool choose_by_comparing(Site *site, const char *op_type, int32_t element)
{
    oh_pass *pass = site->pass;
    oh_value result = site_input(site, 0);
    if (strcmp(op_type, "Relu") == 0) {
        int64_t zero = 0;
        site_become(site, "Max", result,
                    oh_small_constant(pass, site->graph, element, -1, &zero, element_size(element)));
        return true;
    }
    bool is_clip = strcmp(op_type, "Clip") == 0, is_max = strcmp(op_type, "Max") == 0;
    if (!is_clip && !is_max && strcmp(op_type, "Min") != 0)
        return false;
    for (int32_t index = 1; index < oh_input_count(pass, site->node); index++)
        if (site_input(site, index))
            result =
                pick(site, is_max || (is_clip && index == 1) ? "Greater" : "Less", result, site_input(site, index));
    site_replace(site, result);
    return true;
}

// A constant exponent that the base's type holds needs no Cast.
static bool retype_exponent(Site *site, int32_t element)
{
    double exponent = 0;
    unsigned char bytes[sizeof(double)];
    oh_tensor tensor = site_constant(site, 1);
    int32_t rank = oh_rank_of(site->pass, tensor);
    if (!element_is_floating(element) || rank > 1 || oh_element_of(site->pass, tensor) == element ||
        !oh_read_scalar(site->pass, tensor, &exponent) || number_round(element, exponent) != exponent)
        return false;
    number_store(element, bytes, 0, exponent);
    site_set_input(site, 1,
                   oh_small_constant(site->pass, site->graph, element, rank ? 1 : -1, bytes, element_size(element)));
    return true;
}

// An initializer may have any type in any opset.
static bool store_constant(Site *site)
{
    oh_pass *pass = site->pass;
    oh_tensor tensor = oh_constant(pass, oh_output(pass, site->node, 0));
    if (!tensor || oh_function_of(pass, site->graph) || oh_sparse_parts(pass, tensor, NULL, NULL))
        return false;
    site_replace(site, oh_add_constant(pass, site->graph, tensor, NULL));
    return true;
}

bool types_widen(Site *site, const Schema *own, const Schema *other)
{
    const char *op_type = own->op_type;
    int32_t element = site_element(site);
    if (strcmp(op_type, "Constant") == 0)
        return store_constant(site);
    if (strcmp(op_type, "Pow") == 0 && retype_exponent(site, element))
        return true;
    if ((element == OH_INT64 || element == OH_UINT64 || element == OH_INT32) &&
        choose_by_comparing(site, op_type, element))
        return true;
    if (strcmp(op_type, "Pow") == 0 && (element == OH_INT64))
        return false;
    bool is_random = !(own->traits & SCHEMA_PURE) && strcmp(op_type, "Dropout") != 0;
    return !is_random && !is_among(op_type, fixed_types) && !schema_attribute(own, "dtype") &&
           cast_around(site, own, other);
}
