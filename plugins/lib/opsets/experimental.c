// The experimental operators of early ONNX, which runtimes drop after opset 9. Those that are plain arithmetic or
// slicing are spelled out. The node itself becomes the last step, so it keeps its name and its output.
#include "changes.h"

// Takes a float attribute as a scalar of the data's type. NULL if the node is refused.
static oh_value take_factor(Site *site, const char *name, float fallback)
{
    int32_t element = site_element(site);
    oh_value value = NULL;
    if (!element)
        site_refuse(site, "it must become arithmetic in the data's element type, which is unknown");
    else if (site_take(site, name, OH_ATTRIBUTE_FLOAT, false, element, &value) && !value)
        value = site_scalar(site, element, fallback);
    return value;
}

static oh_value scaled_input(Site *site, oh_value factor)
{
    return oh_compute(site->pass, site->node, "Mul", site_input(site, 0), factor, NULL);
}

static Outcome become(Site *site, const char *op_type, oh_value a, oh_value b)
{
    oh_set_operator(site->pass, site->node, "", op_type, NULL);
    oh_set_input(site->pass, site->node, 0, a);
    oh_set_input(site->pass, site->node, 1, b);
    return RESTATED;
}

Outcome scale_up(Site *site)
{
    oh_value factor = take_factor(site, "scale", 1);
    return factor ? become(site, "Mul", site_input(site, 0), factor) : REFUSED;
}

// alpha * x + beta
Outcome affine_up(Site *site)
{
    oh_value alpha = take_factor(site, "alpha", 1);
    oh_value beta = alpha ? take_factor(site, "beta", 0) : NULL;
    return beta ? become(site, "Add", scaled_input(site, alpha), beta) : REFUSED;
}

// alpha * activation(beta * x)
static Outcome scaled_activation(Site *site, const char *activation)
{
    if (!oh_has_attribute(site->pass, site->node, "alpha") || !oh_has_attribute(site->pass, site->node, "beta"))
        return site_refuse(site, "it lacks 'alpha' or 'beta', which have no default");
    oh_value alpha = take_factor(site, "alpha", 1);
    oh_value beta = alpha ? take_factor(site, "beta", 1) : NULL;
    if (!beta)
        return REFUSED;
    oh_value activated = oh_compute(site->pass, site->node, activation, scaled_input(site, beta), NULL, NULL);
    return become(site, "Mul", activated, alpha);
}

Outcome scaled_tanh_up(Site *site)
{
    return scaled_activation(site, "Tanh");
}

Outcome parametric_softplus_up(Site *site)
{
    return scaled_activation(site, "Softplus");
}

// scale * x + bias, with one bias for each channel of an N x C x H x W image
Outcome image_scaler_up(Site *site)
{
    oh_pass *pass = site->pass;
    oh_value factor = take_factor(site, "scale", 1), bias = NULL;
    if (!factor || !site_take(site, "bias", OH_ATTRIBUTE_FLOATS, false, 0, &bias))
        return REFUSED;
    if (!bias)
        return become(site, "Mul", site_input(site, 0), factor);
    oh_value axes = oh_constant_ints(pass, site->graph, 2, (const int64_t[]){1, 2});
    bias = oh_compute(pass, site->node, "Unsqueeze", bias, axes, NULL);
    if (site_element(site) != OH_FLOAT)
        bias = site_cast(site, bias, site_element(site));
    return become(site, "Add", scaled_input(site, factor), bias);
}

// `border` is (left, top, right, bottom). `scale`, where given, is the (height, width) to keep from the top left.
Outcome crop_up(Site *site)
{
    oh_pass *pass = site->pass;
    if (oh_has_references(pass, site->node))
        return site_refuse(site, "its attributes come from the function's callers");
    int32_t border_count = 0, size_count = 0;
    const int64_t *border = oh_attribute_ints(pass, site->node, "border", &border_count);
    const int64_t *size = oh_attribute_ints(pass, site->node, "scale", &size_count);
    if (border_count != 4 || (size_count != 0 && size_count != 2))
        return site_refuse(site, "it needs four numbers in 'border', and none or two in 'scale'");
    int64_t starts[2], ends[2];
    for (int32_t axis = 0; axis < 2; axis++) {
        int64_t start = border[1 - axis], extent = size_count ? size[axis] : border[3 - axis];
        if (start < 0 || extent < 0 || extent > INT64_MAX - start)
            return site_refuse(site, "its 'border' or 'scale' is out of range");
        starts[axis] = start;
        ends[axis] = size_count ? start + extent : extent ? -extent : INT64_MAX;
    }
    oh_remove_attribute(pass, site->node, "border");
    oh_remove_attribute(pass, site->node, "scale");
    oh_set_input(pass, site->node, 2, oh_constant_ints(pass, site->graph, 2, ends));
    oh_set_input(pass, site->node, 3, oh_constant_ints(pass, site->graph, 2, (const int64_t[]){2, 3}));
    return become(site, "Slice", site_input(site, 0), oh_constant_ints(pass, site->graph, 2, starts));
}

Outcome dynamic_slice_up(Site *site)
{
    oh_set_operator(site->pass, site->node, "", "Slice", NULL);
    return RESTATED;
}

// onnxruntime had it in the default domain before ONNX did.
Outcome became_standard(Site *site)
{
    oh_set_node_opset(site->pass, site->node, schema_first(oh_op_type(site->pass, site->node))->since);
    return RESTATED;
}

Outcome withdrawn(Site *site)
{
    return site_refuse(site, "this experimental operator has no equivalent in later opsets");
}
