// Cast, QuantizeLinear and DequantizeLinear. A node of a type that the target lacks does not get this far, so the
// attributes that serve only such types can go.
#include "changes.h"

Outcome rounding_down(Site *site)
{
    return site_drop(site, "saturate");
}

// Either way. onnxruntime has one behaviour for all opsets, so a rewrite would change its results.
Outcome cast_infinity(Site *site)
{
    oh_pass *pass = site->pass;
    int32_t element = oh_element_of(pass, oh_output(pass, site->node, 0));
    if ((element == OH_FLOAT8E4M3FNUZ || element == OH_FLOAT8E5M2FNUZ) && !site_has_int(site, "saturate", 1, 0))
        oh_warn(pass, site->node, "an infinity saturates from opset 24 on, and becomes NaN before");
    return site_drop(site, "round_mode");
}

Outcome per_axis_down(Site *site)
{
    oh_pass *pass = site->pass;
    int32_t rank = oh_type_rank(pass, site->input_types[1]);
    if (rank < 0)
        return site_refuse(site, "older opsets have one scale for all, and the shape of its scale is unknown");
    if (!oh_same_dim(oh_dim_product(pass, site->input_types[1], 0, rank), oh_number(1)))
        return site_refuse(site, "a scale for each slice came with that opset");
    return site_drop(site, "axis");
}

// Older opsets go by the type of the zero point, and by uint8 where there is none.
Outcome quantize_type_down(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node))
        return UNCHANGED;
    int64_t element = oh_attribute_int(pass, site->node, "output_dtype", 0);
    if (element > 0 && element <= INT32_MAX && element != OH_UINT8 && !site_input(site, 2)) {
        // A scale is finite, so this is 0 in its shape.
        oh_value scale = site_input(site, 1);
        oh_set_input(pass, site->node, 2, site_cast(site, site_compute(site, "Sub", scale, scale), (int32_t)element));
        site_constant(site, 2);
    }
    return site_drop(site, "output_dtype");
}

static Outcome drop_if_type_of_scale(Site *site, const char *name)
{
    return site_has_int(site, name, 0, oh_type_element(site->pass, site->input_types[1])) ? site_drop(site, name)
                                                                                          : UNCHANGED;
}

Outcome quantize_precision_down(Site *site)
{
    return drop_if_type_of_scale(site, "precision");
}

Outcome dequantize_type_down(Site *site)
{
    return drop_if_type_of_scale(site, "output_dtype");
}
