// Einsum, as a product of its operands from left to right. A letter is summed over as soon as nothing later has it: by
// a MatMul if two factors share it, and else by a ReduceSum. The other letters become axes that MatMul broadcasts, so
// no size needs to be known.
#include "writer.h"

#include "lib/numbers.h"

#include <ctype.h>

enum {
    MOST_AXES = 32,
    MOST_FACTORS = 16,
    MOST_LETTERS = 128, // the axes of an ellipsis get the codes from 1 to MOST_AXES, counting from the last
    FILLER = '0',       // this and the next are axes of size 1 that no operand has
};

typedef struct Letters {
    char at[MOST_LETTERS];
} Letters;

typedef struct Factor {
    oh_value value;
    Letters axes;
} Factor;

static int32_t count_of(const Letters *letters)
{
    return (int32_t)strlen(letters->at);
}

static int32_t place_of(const Letters *letters, char letter)
{
    const char *found = strchr(letters->at, letter);
    return found ? (int32_t)(found - letters->at) : -1;
}

static void append(Letters *letters, char letter)
{
    letters->at[count_of(letters)] = letter;
}

// Those of `letters` that `other` has, or lacks.
static Letters chosen(Letters letters, bool has, Letters other)
{
    Letters result = {0};
    for (const char *letter = letters.at; *letter; letter++)
        if ((place_of(&other, *letter) >= 0) == has)
            append(&result, *letter);
    return result;
}

static Letters joined(Letters a, Letters b)
{
    b = chosen(b, false, a);
    memcpy(a.at + count_of(&a), b.at, (size_t)count_of(&b));
    return a;
}

// Reads up to the next comma or arrow. `spread` is how many axes an ellipsis stands for, or with `rank` it is worked
// out from that. False if the term is wrong, or has a letter twice.
static bool parse_term(const char **text, int32_t rank, int32_t spread, Letters *axes)
{
    size_t length = strcspn(*text, ",-");
    const char *end = *text + length;
    spread = spread < 0 ? rank - ((int32_t)length - 3) : spread;
    for (; *text < end; ++*text) {
        if (strncmp(*text, "...", 3) == 0 && spread >= 0 && spread <= MOST_AXES) {
            for (; spread > 0; spread--)
                append(axes, (char)spread);
            spread = -1;
            *text += 2;
        } else if (isalpha((unsigned char)**text) && place_of(axes, **text) < 0) {
            append(axes, **text);
        } else {
            return false;
        }
    }
    return rank < 0 || rank == count_of(axes);
}

static bool parse(Writer *writer, Factor *factors, int32_t count, Letters *result)
{
    const char *written = oh_attribute_string(writer->pass, writer->node, "equation", "");
    char *compact = oh_alloc(writer->pass, strlen(written) + 1);
    for (char *end = compact; *written; written++)
        if (*written != ' ')
            *end++ = *written;
    const char *text = compact;
    int32_t uses[MOST_LETTERS] = {0}, spread = 0;
    for (int32_t index = 0; index < count; index++) {
        factors[index].value = given(writer, index);
        if ((index && *text++ != ',') ||
            !parse_term(&text, oh_rank_of(writer->pass, factors[index].value), -1, &factors[index].axes))
            return false;
        for (const char *letter = factors[index].axes.at; *letter; letter++)
            uses[(unsigned char)*letter]++;
    }
    while (spread < MOST_AXES && uses[spread + 1])
        spread++;
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        bool is_known = parse_term(&text, -1, spread, result) && !*text;
        for (const char *letter = result->at; *letter; letter++)
            is_known &= uses[(unsigned char)*letter] > 0;
        return is_known;
    }
    for (; spread > 0; spread--)
        append(result, (char)spread);
    for (int32_t letter = 'A'; letter <= 'z'; letter++)
        if (uses[letter] == 1)
            append(result, (char)letter);
    return !*text;
}

// Applies a ReduceSum or a Squeeze to the axes that `kept` lacks.
static Factor reduced(Writer *writer, const char *op_type, Factor factor, Letters kept)
{
    Letters gone = chosen(factor.axes, false, kept);
    int64_t axes[MOST_LETTERS];
    for (int32_t index = 0; index < count_of(&gone); index++)
        axes[index] = place_of(&factor.axes, gone.at[index]);
    if (!count_of(&gone))
        return factor;
    oh_value value = OP(writer, op_type, factor.value, write_ints(writer, count_of(&gone), axes));
    if (strcmp(op_type, "ReduceSum") == 0)
        with_int(writer, "keepdims", 0, value);
    return (Factor){value, chosen(factor.axes, true, kept)};
}

// A factor with its axes in that order, and one of size 1 for each that it lacks.
static oh_value arranged(Writer *writer, Factor factor, Letters axes)
{
    int64_t order[MOST_LETTERS], added[MOST_LETTERS];
    int32_t rank = 0, added_count = 0;
    bool moves = false;
    for (int32_t index = 0; index < count_of(&axes); index++) {
        int32_t place = place_of(&factor.axes, axes.at[index]);
        moves |= place >= 0 && place != rank;
        if (place >= 0)
            order[rank++] = place;
        else
            added[added_count++] = index;
    }
    oh_value value = moves ? transposed(writer, factor.value, rank, order) : factor.value;
    return added_count ? OP(writer, "Unsqueeze", value, write_ints(writer, added_count, added)) : value;
}

// MatMul does not broadcast its inner axis, so a letter whose size is 1 in a factor is left to a ReduceSum.
static Letters inner_letters(Writer *writer, const Factor *a, const Factor *b, Letters needed)
{
    Letters shared = chosen(chosen(a->axes, true, b->axes), false, needed), inner = {0};
    for (const char *letter = shared.at; *letter; letter++)
        if (!oh_same_dim(oh_dim_of(writer->pass, a->value, place_of(&a->axes, *letter)), oh_number(1)) &&
            !oh_same_dim(oh_dim_of(writer->pass, b->value, place_of(&b->axes, *letter)), oh_number(1)))
            append(&inner, *letter);
    return inner;
}

// The last letter that only this factor has, which becomes its matrix's rows or columns.
static Letters outer_letter(const Factor *factor, const Factor *other, char filler)
{
    Letters own = chosen(factor->axes, false, other->axes);
    return (Letters){{(char)(count_of(&own) ? own.at[count_of(&own) - 1] : filler)}};
}

// Makes one axis of the inner letters, which goes by the first of them.
static Factor merged(Writer *writer, Factor factor, Letters inner)
{
    if (count_of(&inner) == 1)
        return factor;
    Letters rest = chosen(factor.axes, false, inner), all = joined(rest, inner);
    oh_value value = join_last_axes(writer, arranged(writer, factor, all), count_of(&rest), count_of(&all));
    return (Factor){value, joined(rest, (Letters){{inner.at[0]}})};
}

static Factor multiply(Writer *writer, Factor a, Factor b, Letters needed)
{
    a = reduced(writer, "ReduceSum", a, joined(needed, b.axes));
    b = reduced(writer, "ReduceSum", b, joined(needed, a.axes));
    Letters all = joined(a.axes, b.axes), inner = inner_letters(writer, &a, &b, needed);
    if (!count_of(&inner))
        return (Factor){OP(writer, "Mul", arranged(writer, a, all), arranged(writer, b, all)), all};
    Letters rows = outer_letter(&a, &b, FILLER), columns = outer_letter(&b, &a, FILLER + 1), depth = {{inner.at[0]}};
    Letters batch = chosen(all, false, joined(inner, joined(rows, columns)));
    oh_value left = arranged(writer, merged(writer, a, inner), joined(batch, joined(rows, depth)));
    oh_value right = arranged(writer, merged(writer, b, inner), joined(batch, joined(depth, columns)));
    Factor product = {OP(writer, "MatMul", left, right), joined(batch, joined(rows, columns))};
    return reduced(writer, "Squeeze", product, all);
}

bool spell_einsum(Writer *writer)
{
    Factor factors[MOST_FACTORS] = {0};
    Letters result = {0};
    int32_t count = oh_input_count(writer->pass, writer->node);
    if (count > MOST_FACTORS || !parse(writer, factors, count, &result))
        return cannot_spell(writer, "its equation takes a diagonal, or is not known to fit its inputs");
    // MatMul and ReduceSum take no integers of 8 or 16 bits. A sum in int32 wraps to the same bits.
    int32_t element = oh_element_of(writer->pass, given(writer, 0));
    int32_t wide = element_is_integral(element) && element_size(element) < sizeof(int32_t) ? OH_INT32 : element;
    for (int32_t index = 0; index < count; index++)
        factors[index].value = cast(writer, factors[index].value, element, wide);
    Factor product = factors[0];
    for (int32_t index = 1; index < count; index++) {
        Letters needed = result;
        for (int32_t later = index + 1; later < count; later++)
            needed = joined(needed, factors[later].axes);
        product = multiply(writer, product, factors[index], needed);
    }
    oh_value value = arranged(writer, reduced(writer, "ReduceSum", product, result), result);
    value = cast(writer, value, wide, element);
    return finish(writer, value == given(writer, 0) ? OP(writer, "Identity", value) : value);
}
