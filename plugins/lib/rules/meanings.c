#include "meanings.h"

// The bits below these stand for flattening from an axis, with the negative axes in the upper half.
enum {
    AXIS_BITS = 60,
    OLD_RESIZE = AXIS_BITS,
    OLD_ROI_ALIGN,
    OLD_GROUP_NORMALIZATION,
};

static const char coordinates[] = "coordinate_transformation_mode";

static bool is_before(const Schema *schema, const char *op_type, int32_t version)
{
    return schema && schema->since < version && strcmp(schema->op_type, op_type) == 0;
}

static bool gives(const Term *call, const char *name)
{
    for (int32_t index = call->input_count; index < call->count; index++)
        if (strcmp(call->operands[index]->label, name) == 0 && !term_is_absent(call->operands[index]))
            return true;
    return false;
}

bool meaning_flattens(const Schema *schema)
{
    return is_before(schema, "Softmax", 13) || is_before(schema, "LogSoftmax", 13) || is_before(schema, "Hardmax", 13);
}

uint64_t meanings_of(const Term *call, const Schema *schema, int64_t axis, int32_t rank)
{
    if (meaning_flattens(schema)) {
        axis += axis < 0 && rank > 0 ? rank : 0;
        return axis == -1 || axis == rank - 1 ? 0 : UINT64_C(1) << (axis % AXIS_BITS + AXIS_BITS) % AXIS_BITS;
    }
    if (is_before(schema, "Resize", 11) && !gives(call, coordinates))
        return UINT64_C(1) << OLD_RESIZE;
    if (is_before(schema, "RoiAlign", 16) && !gives(call, coordinates))
        return UINT64_C(1) << OLD_ROI_ALIGN;
    return is_before(schema, "GroupNormalization", 21) ? UINT64_C(1) << OLD_GROUP_NORMALIZATION : 0;
}

const char *meanings_text(uint64_t meanings)
{
    switch (__builtin_ctzll(meanings)) {
    case OLD_RESIZE:
        return "before opset 11, Resize has asymmetric coordinates";
    case OLD_ROI_ALIGN:
        return "before opset 16, RoiAlign does not shift its coordinates";
    case OLD_GROUP_NORMALIZATION:
        return "before opset 21, GroupNormalization has a scale for each group";
    default:
        return "before opset 13, Softmax and its kin take all axes from theirs on";
    }
}

bool meaning_of_missing(const Term *call, const Schema *schema, const char *name, Datum *datum)
{
    if (strcmp(name, coordinates) == 0) {
        *datum =
            (Datum){.sort = SORT_TEXT, .text = is_before(schema, "Resize", 11) ? "asymmetric" : "output_half_pixel"};
        return true;
    }
    // The first Resize does not say how it rounds.
    const SchemaAttribute *attribute = strcmp(name, "nearest_mode") == 0 ? NULL : call_attribute(call, name);
    return attribute && attribute->has_default && datum_of_attribute(&attribute->fallback, datum);
}

bool meaning_has_word(const Schema *schema, int32_t opset, const char *word)
{
    static const struct {
        const char *op_type, *word;
        int32_t first, last;
    } words[] = {
        {"GridSample", "bicubic", 16, 19},
        {"GridSample", "bilinear", 16, 19},
        {"GridSample", "cubic", 20, INT32_MAX},
        {"GridSample", "linear", 20, INT32_MAX},
        {"Pad", "wrap", 19, INT32_MAX},
        {"Resize", "cubic", 11, INT32_MAX},
        {"Resize", "half_pixel_symmetric", 19, INT32_MAX},
        {"Resize", "tf_half_pixel_for_nn", 11, 12},
        {"ScatterElements", "max", 18, INT32_MAX},
        {"ScatterElements", "min", 18, INT32_MAX},
        {"ScatterND", "max", 18, INT32_MAX},
        {"ScatterND", "min", 18, INT32_MAX},
    };
    for (size_t row = 0; schema && row < sizeof words / sizeof *words; row++)
        if (strcmp(words[row].op_type, schema->op_type) == 0 && strcmp(words[row].word, word) == 0)
            return opset >= words[row].first && opset <= words[row].last;
    return true;
}
