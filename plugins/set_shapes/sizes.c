// A declared dimension is only text. Exporters write expressions there, such as "past + sequence", and so does the
// host. They are read here as Python would: + - * // % min max and parentheses, over numbers and names.
#include "sizes.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_NESTING = 32,
    LONGEST_BRACKETED_NAME = 128,
};

static oh_dim size_of(oh_pass *pass, const char *text, size_t length)
{
    const DimName *name = names_find(pass, text, length);
    return name && !name->has_two_sizes ? name->size : oh_unknown();
}

// Whatever cannot be read or has no size evaluates to an unknown.
typedef struct Reader {
    oh_pass *pass;
    const char *at;
    int depth;
    bool failed;
    bool adds_number; // whether the whole is a sum that ends in a number
} Reader;

static bool accept(Reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " ");
    if (reader->failed || strncmp(reader->at, token, strlen(token)) != 0)
        return false;
    reader->at += strlen(token);
    return true;
}

static void expect(Reader *reader, const char *token)
{
    if (!accept(reader, token))
        reader->failed = true;
}

static oh_dim read_sum(Reader *reader);

// The arguments of min or max, and the closing parenthesis.
static oh_dim read_extreme(Reader *reader, int32_t operation)
{
    oh_dim result = read_sum(reader);
    while (accept(reader, ","))
        result = oh_dim_compute(reader->pass, operation, result, read_sum(reader));
    expect(reader, ")");
    return result;
}

static oh_dim read_word(Reader *reader)
{
    const char *word = reader->at;
    while (isalnum((unsigned char)*reader->at) || *reader->at == '_' || *reader->at == '.' ||
           (unsigned char)*reader->at >= 0x80)
        reader->at++;
    size_t length = (size_t)(reader->at - word);
    if (length && length <= 18 && strspn(word, "0123456789") == length)
        return oh_number(strtoll(word, NULL, 10));
    oh_dim size = size_of(reader->pass, word, length);
    reader->failed |= !oh_is_number(size);
    return size;
}

// What follows an opening bracket: a sum, or a name that is more than one word.
static oh_dim read_bracketed(Reader *reader)
{
    size_t length = 0;
    for (int depth = 1; reader->at[length] && length < LONGEST_BRACKETED_NAME; length++) {
        depth += (reader->at[length] == '(') - (reader->at[length] == ')');
        if (!depth)
            break;
    }
    oh_dim result = size_of(reader->pass, reader->at, length);
    if (oh_is_number(result))
        reader->at += length;
    else
        result = read_sum(reader);
    expect(reader, ")");
    return result;
}

static oh_dim read_factor(Reader *reader)
{
    oh_dim result = oh_unknown();
    if (++reader->depth > MOST_NESTING) {
        reader->failed = true;
    } else if (accept(reader, "-")) {
        result = oh_dim_compute(reader->pass, OH_SUBTRACT, oh_number(0), read_factor(reader));
    } else if (accept(reader, "min(") || accept(reader, "Min(")) {
        result = read_extreme(reader, OH_MIN);
    } else if (accept(reader, "max(") || accept(reader, "Max(")) {
        result = read_extreme(reader, OH_MAX);
    } else if (accept(reader, "(")) {
        result = read_bracketed(reader);
    } else {
        result = read_word(reader);
    }
    reader->depth--;
    return result;
}

static oh_dim read_product(Reader *reader)
{
    oh_dim result = read_factor(reader);
    for (;;) {
        int32_t operation = accept(reader, "*")    ? OH_MULTIPLY
                            : accept(reader, "//") ? OH_DIVIDE
                            : accept(reader, "%")  ? OH_REMAINDER
                                                   : 0;
        if (!operation)
            return result;
        result = oh_dim_compute(reader->pass, operation, result, read_factor(reader));
    }
}

static oh_dim read_sum(Reader *reader)
{
    oh_dim result = read_product(reader);
    for (;;) {
        int32_t operation = accept(reader, "+") ? OH_ADD : accept(reader, "-") ? OH_SUBTRACT : 0;
        if (!operation)
            return result;
        const char *term = reader->at;
        result = oh_dim_compute(reader->pass, operation, result, read_product(reader));
        reader->adds_number = !reader->depth && term + strspn(term, " 0123456789") == reader->at;
    }
}

oh_dim sizes_apply_to_dim(oh_pass *pass, oh_dim dim)
{
    const char *text = oh_dim_text(pass, dim);
    if (!text)
        return dim;
    const DimName *name = names_find(pass, text, strlen(text));
    if (name && oh_is_number(name->size))
        return name->has_two_sizes ? oh_unknown() : name->size;
    Reader reader = {.pass = pass, .at = text};
    oh_dim size = read_sum(&reader);
    if (reader.failed || *reader.at || !oh_is_number(size) || size.number < 0)
        return dim;
    // Exporters write "past_sequence_length + 1" whatever the number of new tokens.
    if (reader.adds_number)
        oh_warn(pass, NULL,
                "the dimension '%s' is taken to be %lld by its name alone, which exporters write whatever is really "
                "added%s",
                text, (long long)size.number,
                name ? oh_format(pass, "; if that is wrong, give it with --set 'set_shapes.dims+=%s=SIZE'", text) : "");
    return size;
}

oh_type sizes_apply(oh_pass *pass, oh_type type)
{
    if (!type)
        return NULL;
    oh_type inner = oh_type_inner(pass, type), new_inner = sizes_apply(pass, inner);
    bool changed = new_inner != inner;
    int32_t rank = oh_type_rank(pass, type);
    oh_dim *dims = rank > 0 ? oh_alloc(pass, (uint64_t)rank * sizeof *dims) : NULL;
    for (int32_t axis = 0; axis < rank; axis++) {
        oh_dim dim = oh_type_dim(pass, type, axis);
        dims[axis] = sizes_apply_to_dim(pass, dim);
        changed |= dims[axis].symbol != dim.symbol;
    }
    return changed ? oh_make_type(pass, oh_type_kind(pass, type), oh_type_element(pass, type), rank, dims, new_inner)
                   : type;
}
