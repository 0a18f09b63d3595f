// Changes that the schemas do not show: a new word or a new default, and more that an operator allows.
#include "changes.h"

#include "lib/numbers.h"

static const char coordinates[] = "coordinate_transformation_mode";

// The old default, which the new one only comes near.
static const float hamming_alpha = 25.0F / 46, hamming_beta = 21.0F / 46;

static bool mask_covers_keys(const Site *site)
{
    oh_pass *pass = site->pass;
    oh_dim keys = oh_type_dim(pass, site->input_types[1], -2);
    if (site_input(site, 4))
        keys = oh_dim_compute(pass, OH_ADD, keys, oh_dim_of(pass, site_input(site, 4), -2));
    return !site_input(site, 3) || oh_same_dim(keys, oh_dim_of(pass, site_input(site, 3), -1));
}

// A mask that is shorter than the keys is padded from opset 24 on. Before, one of length 1 was broadcast.
Outcome attention_mask_up(Site *site)
{
    oh_value mask = site_input(site, 3), past = site_input(site, 4);
    if (mask_covers_keys(site) || oh_dim_at_most(site->pass, oh_number(2), oh_dim_of(site->pass, mask, -1)))
        return UNCHANGED;
    if (site_may_lack_input(site, 3) || site_may_lack_input(site, 4))
        return site_refuse(site, "a call of the function leaves out its mask or its past");
    oh_value keys = site_size(site, site_input(site, 1), -2);
    keys = past ? site_compute(site, "Add", keys, site_size(site, past, -2)) : keys;
    site_set_input(site, 3, site_compute(site, "Expand", mask, keys));
    return ADAPTED;
}

Outcome attention_mask_down(Site *site)
{
    if (mask_covers_keys(site))
        return UNCHANGED;
    return site_refuse(site, "older opsets do not pad a mask, and its mask is not known to cover all keys");
}

// Shifting all bits out was undefined, and now gives 0.
Outcome bit_shift_down(Site *site)
{
    oh_pass *pass = site->pass;
    int32_t element = site_element(site);
    if (!element_is_integral(element))
        return site_refuse(site, "older opsets leave a long shift undefined, and the data's element type is unknown");
    double shift = 0, width = 8 * (double)element_size(element);
    if (oh_read_scalar(pass, site_constant(site, 1), &shift) && shift < width)
        return UNCHANGED;
    oh_value is_short = site_compute(site, "Less", site_cast(site, site_input(site, 1), OH_FLOAT),
                                     site_scalar(site, OH_FLOAT, (float)width));
    oh_insert_after(pass, site->node, 0, "Mul", site_cast(site, is_short, element), NULL);
    return ADAPTED;
}

// Max, Mean, Min and Sum.
Outcome broadcast_down(Site *site)
{
    oh_pass *pass = site->pass;
    for (int32_t index = 1; index < oh_input_count(pass, site->node); index++)
        if (!oh_same_shape(pass, site->input_types[0], oh_type_of(pass, site_input(site, index))))
            return site_refuse(site, "opset 7 does not broadcast its inputs, and they are not known to have one shape");
    return UNCHANGED;
}

Outcome gemm_rank_down(Site *site)
{
    if (site_rank(site) != 2)
        return site_refuse(site, "older opsets need an 'A' that is known to be a matrix");
    return UNCHANGED;
}

static Outcome rename_mode(Site *site, const char *const from[2], const char *const to[2])
{
    if (node_takes_from_caller(site->pass, site->node, "mode"))
        return site_refuse_attribute(site, "mode", "comes from the function's callers");
    for (int32_t word = 0; word < 2; word++) {
        if (site_has_word(site, "mode", "", from[word])) {
            oh_set_string(site->pass, site->node, "mode", to[word]);
            return ADAPTED;
        }
    }
    return UNCHANGED;
}

static const char *const plane_modes[] = {"bilinear", "bicubic"}, *const any_rank_modes[] = {"linear", "cubic"};

Outcome grid_sample_up(Site *site)
{
    return rename_mode(site, plane_modes, any_rank_modes);
}

Outcome grid_sample_down(Site *site)
{
    if (site_rank(site) != 4 && oh_type_rank(site->pass, site->input_types[1]) != 4)
        return site_refuse(site, "older opsets need an input that is known to have rank 4");
    return rename_mode(site, any_rank_modes, plane_modes);
}

Outcome hamming_up(Site *site)
{
    oh_set_float(site->pass, site->node, "alpha", hamming_alpha);
    oh_set_float(site->pass, site->node, "beta", hamming_beta);
    return ADAPTED;
}

Outcome hamming_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node) || oh_attribute_float(pass, site->node, "alpha", 0) != hamming_alpha ||
        oh_attribute_float(pass, site->node, "beta", 0) != hamming_beta)
        return site_refuse(site, "older opsets have only the window with alpha = 25/46 and beta = 21/46");
    site_drop(site, "alpha");
    return site_drop(site, "beta");
}

static bool shapes_differ(oh_pass *pass, oh_value a, oh_value b)
{
    int32_t rank = oh_rank_of(pass, a), other = oh_rank_of(pass, b);
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim first = oh_dim_of(pass, a, axis), second = oh_dim_of(pass, b, axis);
        if (oh_is_number(first) && oh_is_number(second) && first.number != second.number)
            return true;
    }
    return rank >= 0 && other >= 0 && rank != other;
}

Outcome if_shapes_down(Site *site)
{
    oh_pass *pass = site->pass;
    void *const *branches = oh_list_subgraphs(pass, site->node);
    for (int32_t index = 0; branches[0] && branches[1] && index < oh_output_count(pass, site->node); index++)
        if (shapes_differ(pass, oh_graph_output(pass, branches[0], index), oh_graph_output(pass, branches[1], index)))
            return site_refuse(site, "in older opsets both branches must give the same shapes");
    return UNCHANGED;
}

// The default is the same, but onnx's checker cannot expand the operator's definition in opset 13 without it.
Outcome mean_variance_up(Site *site)
{
    if (oh_has_attribute(site->pass, site->node, "axes"))
        return UNCHANGED;
    oh_set_ints(site->pass, site->node, "axes", 3, (const int64_t[]){0, 2, 3});
    return ADAPTED;
}

// The older definition squares in the data's own type, and does not say what no axes mean.
Outcome mean_variance_down(Site *site)
{
    oh_attribute axes = oh_get_attribute(site->pass, site->node, "axes");
    if ((site_element(site) != OH_FLOAT && site_element(site) != OH_DOUBLE) || (axes.name && !axes.count))
        return site_refuse(site, "older opsets agree only for float or double, along some axes");
    return mean_variance_up(site);
}

Outcome mod_down(Site *site)
{
    if (site_has_int(site, "fmod", 0, 1) || element_is_integral(site_element(site)))
        return UNCHANGED;
    return site_refuse(site, "older opsets have fmod=0 only for what is known to be integers");
}

static bool is_optional(oh_pass *pass, oh_value value)
{
    return oh_type_kind(pass, oh_type_of(pass, value)) == OH_OPTIONAL_TYPE;
}

// Both used to take nothing but an optional.
Outcome optional_get_down(Site *site)
{
    int32_t kind = oh_type_kind(site->pass, site->input_types[0]);
    if (!kind)
        return site_refuse(site, "older opsets need an input that is known to be an optional");
    return kind == OH_OPTIONAL_TYPE ? UNCHANGED : site_become(site, "Identity", site_input(site, 0), NULL);
}

Outcome optional_has_down(Site *site)
{
    bool is_given = site_input(site, 0) != NULL;
    if (is_optional(site->pass, site_input(site, 0)))
        return UNCHANGED;
    if (is_given && !oh_type_kind(site->pass, site->input_types[0]))
        return site_refuse(site, "older opsets need an input that is known to be an optional");
    return site_replace(site, oh_small_constant(site->pass, site->graph, OH_BOOL, -1, &is_given, 1));
}

static bool may_be_optional(oh_pass *pass, oh_value value)
{
    return oh_type_kind(pass, oh_type_of(pass, value)) ? is_optional(pass, value)
                                                       : references_possible_types(pass, value) & NO_TENSOR;
}

// Identity, If and Loop.
Outcome optionals_down(Site *site)
{
    oh_pass *pass = site->pass;
    bool has_one = false;
    for (int32_t index = 0; index < oh_input_count(pass, site->node); index++)
        has_one |= may_be_optional(pass, site_input(site, index));
    for (int32_t index = 0; index < oh_output_count(pass, site->node); index++)
        has_one |= may_be_optional(pass, oh_output(pass, site->node, index));
    return has_one ? site_refuse(site, "in older opsets it takes no optional") : UNCHANGED;
}

Outcome pad_wrap_down(Site *site)
{
    return site_forbid(site, "mode", "wrap");
}

Outcome roi_align_up(Site *site)
{
    oh_set_string(site->pass, site->node, coordinates, "output_half_pixel");
    return ADAPTED;
}

// Shifting the regions would not do, since the old form also makes each at least one element large.
Outcome roi_align_down(Site *site)
{
    if (!site_has_word(site, coordinates, "half_pixel", "output_half_pixel"))
        return site_refuse(site, "older opsets have only the coordinates 'output_half_pixel'");
    return site_drop(site, coordinates);
}

// Either way.
Outcome scan_batch(Site *site)
{
    return site_refuse(site, "opset 8 has a batch axis and 'sequence_lens', and later ones have not");
}

Outcome scatter_mean_down(Site *site)
{
    return site_forbid(site, "reduction", "mean");
}

Outcome scatter_reduction_down(Site *site)
{
    return site_forbid(site, "reduction", "max") == REFUSED ? REFUSED : site_forbid(site, "reduction", "min");
}
