// GridSample and AffineGrid. A sample is a weighted sum of the pixels around a point: 1, 2 or 4 taps along each axis.
// The image is flattened, so that each mix of taps is one GatherElements. Coordinates are in at least float.
#include "writer.h"

enum {
    MOST_AXES = 3,
    MOST_TAPS = 4
};

typedef struct Tap {
    oh_value index;     // along its axis, and always within the image
    oh_value is_inside; // NULL unless the padding is zeros
    oh_value weight;    // NULL for the nearest pixel
} Tap;

typedef struct Sampler {
    Writer *writer;
    int32_t real, axis_count, tap_count;
    bool aligns_corners;
    const char *padding;
    oh_value pixels, spread; // the image as [N, C, pixels], and the shape [1, C, 1]
    oh_value sizes[MOST_AXES];
    Tap taps[MOST_AXES][MOST_TAPS];
} Sampler;

static oh_value with_number(const Sampler *sampler, const char *op_type, oh_value value, double number)
{
    return OP(sampler->writer, op_type, value, write_scalar(sampler->writer, sampler->real, number));
}

// The image and its mirror image repeat. With aligned corners they share their edge.
static oh_value reflected(const Sampler *sampler, oh_value place, oh_value size, oh_value last)
{
    Writer *writer = sampler->writer;
    oh_value half = sampler->aligns_corners ? with_number(sampler, "Max", last, 0.5) : size;
    oh_value period = with_number(sampler, "Mul", half, 2);
    place = OP(writer, "Sub", place, OP(writer, "Mul", OP(writer, "Floor", OP(writer, "Div", place, period)), period));
    oh_value mirror = sampler->aligns_corners ? period : with_number(sampler, "Sub", period, 1);
    return OP(writer, "Min", place, OP(writer, "Sub", mirror, place));
}

static Tap tap_at(const Sampler *sampler, oh_value place, oh_value size, oh_value last)
{
    Writer *writer = sampler->writer;
    oh_value zero = write_scalar(writer, sampler->real, 0);
    if (strcmp(sampler->padding, "border") == 0)
        place = OP(writer, "Min", place, last);
    else if (strcmp(sampler->padding, "reflection") == 0)
        place = reflected(sampler, place, size, last);
    oh_value is_inside = with_number(sampler, "Greater", place, -1); // which a NaN is not
    is_inside = OP(writer, "And", is_inside, OP(writer, "Less", place, size));
    oh_value index = cast(writer, OP(writer, "Where", is_inside, place, zero), sampler->real, OH_INT64);
    return (Tap){index, strcmp(sampler->padding, "zeros") == 0 ? is_inside : NULL, NULL};
}

// The share of a tap, given how far past the pixel before it the point is. The cubic is Keys's with a = -0.75.
static oh_value weight_of(const Sampler *sampler, int32_t tap, oh_value past)
{
    static const double linear[][MOST_TAPS] = {{-1, 1}, {1, 0}};
    static const double cubic[][MOST_TAPS] = {
        {-0.75, 1.5, -0.75, 0}, {1.25, -2.25, 0, 1}, {-1.25, 1.5, 0.75, 0}, {0.75, -0.75, 0, 0}};
    const double *coefficients = sampler->tap_count == 2 ? linear[tap] : cubic[tap];
    oh_value sum = NULL;
    for (int32_t power = 1; power < sampler->tap_count; power++) {
        sum = sum                    ? OP(sampler->writer, "Mul", sum, past)
              : coefficients[0] == 1 ? past
                                     : with_number(sampler, "Mul", past, coefficients[0]);
        sum = coefficients[power] != 0 ? with_number(sampler, "Add", sum, coefficients[power]) : sum;
    }
    return sum;
}

// `points` is [N, 1, points, axes], and names the last axis first.
static void find_taps(Sampler *sampler, oh_value points, int32_t axis)
{
    Writer *writer = sampler->writer;
    sampler->sizes[axis] = size_of(writer, given(writer, 0), 2 + axis);
    oh_value size = cast(writer, sampler->sizes[axis], OH_INT64, sampler->real);
    oh_value last = with_number(sampler, "Sub", size, 1);
    oh_value place = OP(writer, "Gather", points, whole(writer, sampler->axis_count - 1 - axis));
    place = with_number(sampler, "Add", with_int(writer, "axis", 3, place), 1);
    place = OP(writer, "Mul", place, sampler->aligns_corners ? last : size);
    place = with_number(sampler, "Div", sampler->aligns_corners ? place : with_number(sampler, "Sub", place, 1), 2);
    if (sampler->tap_count == 1) {
        sampler->taps[axis][0] = tap_at(sampler, OP(writer, "Round", place), size, last);
        return;
    }
    oh_value before = OP(writer, "Floor", place), past = OP(writer, "Sub", place, before);
    for (int32_t tap = 0; tap < sampler->tap_count; tap++) {
        int32_t offset = tap + 1 - sampler->tap_count / 2;
        sampler->taps[axis][tap] =
            tap_at(sampler, offset ? with_number(sampler, "Add", before, offset) : before, size, last);
        sampler->taps[axis][tap].weight = weight_of(sampler, tap, past);
    }
}

// Sums over the taps of this axis and the later ones. `outer` is the mix of the earlier axes' taps.
static oh_value interpolate(const Sampler *sampler, int32_t axis, Tap outer)
{
    Writer *writer = sampler->writer;
    if (axis == sampler->axis_count || axis == MOST_AXES) {
        oh_value indices = OP(writer, "Expand", outer.index, sampler->spread);
        oh_value found = with_int(writer, "axis", 2, OP(writer, "GatherElements", sampler->pixels, indices));
        return outer.is_inside ? OP(writer, "Where", outer.is_inside, found, write_scalar(writer, sampler->real, 0))
                               : found;
    }
    oh_value row = axis ? OP(writer, "Mul", outer.index, sampler->sizes[axis]) : NULL, sum = NULL;
    for (int32_t index = 0; index < sampler->tap_count; index++) {
        Tap tap = sampler->taps[axis][index];
        tap.index = row ? OP(writer, "Add", row, tap.index) : tap.index;
        tap.is_inside = outer.is_inside ? OP(writer, "And", outer.is_inside, tap.is_inside) : tap.is_inside;
        oh_value term = interpolate(sampler, axis + 1, tap);
        term = tap.weight ? OP(writer, "Mul", term, tap.weight) : term;
        sum = sum ? OP(writer, "Add", sum, term) : term;
    }
    return sum;
}

bool spell_grid_sample(Writer *writer)
{
    oh_pass *pass = writer->pass;
    oh_value image = given(writer, 0), grid = given(writer, 1);
    int32_t element = oh_element_of(pass, image), rank = oh_rank_of(pass, image);
    rank = oh_node_opset(pass, writer->node) < 20 ? 4 : rank < 0 ? oh_rank_of(pass, grid) : rank;
    const char *mode = oh_attribute_string(pass, writer->node, "mode", "linear");
    Sampler sampler = {
        .writer = writer,
        .real = widened(element),
        .axis_count = rank - 2,
        .tap_count = strstr(mode, "nearest") ? 1
                     : strstr(mode, "cubic") ? 4
                                             : 2,
        .aligns_corners = given_int(writer, "align_corners", 0),
        .padding = oh_attribute_string(pass, writer->node, "padding_mode", "zeros"),
    };
    if ((sampler.real != OH_FLOAT && sampler.real != OH_DOUBLE) || rank < 3 || rank > 2 + MOST_AXES)
        return cannot_spell(writer, "its input is not known to be a floating image of one to three axes");

    sampler.pixels = join_last_axes(writer, cast(writer, image, element, sampler.real), 2, rank);
    oh_value one = INTS(writer, 1);
    sampler.spread = CONCAT(writer, 0, one, size_list(writer, image, 1), one);
    oh_value points = cast(writer, grid, oh_element_of(pass, grid), sampler.real);
    oh_value batch = size_list(writer, grid, 0), count = size_product(writer, grid, 1, rank - 1);
    points = with_sizes(writer, points, CONCAT(writer, 0, batch, one, count, INTS(writer, sampler.axis_count)));
    for (int32_t axis = 0; axis < sampler.axis_count; axis++)
        find_taps(&sampler, points, axis);
    oh_value samples = cast(writer, interpolate(&sampler, 0, (Tap){0}), sampler.real, element);
    oh_value sizes = sizes_between(writer, grid, 1, rank - 1);
    return finish(writer, OP(writer, "Reshape", samples, CONCAT(writer, 0, INTS(writer, 0, 0), sizes)));
}

// The centres of the pixels along an axis, from about -1 to 1. A lone pixel is both corners; onnxruntime puts it at 1.
static oh_value centres(const Sampler *sampler, oh_value count)
{
    Writer *writer = sampler->writer;
    oh_value places = cast(writer, count_to(writer, count), OH_INT64, sampler->real);
    oh_value size = cast(writer, count, OH_INT64, sampler->real);
    oh_value last = with_number(sampler, "Sub", size, 1);
    oh_value to_end = with_number(sampler, "Mul", OP(writer, "Sub", places, last), 2);
    to_end = sampler->aligns_corners ? OP(writer, "Div", to_end, with_number(sampler, "Max", last, 1))
                                     : OP(writer, "Div", with_number(sampler, "Sub", to_end, 1), size);
    return with_number(sampler, "Add", to_end, 1);
}

// The sum of theta's last column and of each other one times a coordinate, broadcast to [N, sizes..., axes].
bool spell_affine_grid(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, given(writer, 0));
    oh_dim rows = oh_dim_of(pass, given(writer, 0), 1), sizes = oh_dim_of(pass, given(writer, 1), 0);
    int64_t count = oh_is_number(rows) ? rows.number : oh_is_number(sizes) ? sizes.number - 2 : 0;
    if (count != 2 && count != 3)
        return cannot_spell(writer, "it is not known whether its grid has two axes or three");
    Sampler sampler = {writer, widened(element), .aligns_corners = given_int(writer, "align_corners", 0)};
    oh_value theta = cast(writer, given(writer, 0), element, sampler.real), sum = NULL;
    theta = OP(writer, "Unsqueeze", theta, ascending(writer, 1, count));
    for (int64_t column = count; column >= 0; column--) {
        oh_value term = with_int(writer, "axis", count + 2, OP(writer, "Gather", theta, whole(writer, column)));
        if (column < count) {
            oh_value places =
                centres(&sampler, OP(writer, "Gather", given(writer, 1), whole(writer, count + 1 - column)));
            term = OP(writer, "Mul", term, OP(writer, "Unsqueeze", places, ascending(writer, 1, column + 1)));
        }
        sum = sum ? OP(writer, "Add", sum, term) : term;
    }
    return finish(writer, cast(writer, sum, sampler.real, element));
}
