#include "scan.h"

#include "fixture.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_COUNTED = 1 << 20
};

void old_scan_fail(const Scanner *scanner, const char *expected)
{
    fail_msg("the model's text should have %s at: %.60s", expected, scanner->at);
    abort();
}

char old_scan_peek(Scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\n;");
        if (*scanner->at != '#')
            return *scanner->at;
        scanner->at += strcspn(scanner->at, "\n");
    }
}

bool old_scan_accept(Scanner *scanner, const char *token)
{
    old_scan_peek(scanner);
    if (strncmp(scanner->at, token, strlen(token)) != 0)
        return false;
    scanner->at += strlen(token);
    return true;
}

void old_scan_expect(Scanner *scanner, const char *token)
{
    if (!old_scan_accept(scanner, token))
        old_scan_fail(scanner, token);
}

bool old_scan_more(Scanner *scanner, size_t index, const char *close)
{
    if (old_scan_accept(scanner, close))
        return false;
    if (index)
        old_scan_expect(scanner, ",");
    return true;
}

static size_t word_length(Scanner *scanner)
{
    size_t length = 0;
    if (isdigit((unsigned char)old_scan_peek(scanner)))
        return 0;
    while (isalnum((unsigned char)scanner->at[length]) || scanner->at[length] == '_')
        length++;
    return length;
}

static bool accept_word(Scanner *scanner, const char *word)
{
    return word_length(scanner) == strlen(word) && old_scan_accept(scanner, word);
}

bool old_scan_at_name(Scanner *scanner)
{
    return word_length(scanner) || *scanner->at == '"' || *scanner->at == '\'';
}

static Name *scan_quoted(Scanner *scanner)
{
    Text text = {0};
    char quote = *scanner->at++;
    while (*scanner->at != quote) {
        char byte = *scanner->at;
        if (!byte)
            old_scan_fail(scanner, "a closing quote");
        scanner->at++;
        if (byte == '\\' && scanner->at[0] == 'x' && scanner->at[1] && scanner->at[2]) {
            byte = (char)strtol((char[]){scanner->at[1], scanner->at[2], 0}, NULL, 16);
            scanner->at += 3;
        } else if (byte == '\\' && *scanner->at) {
            byte = *scanner->at++;
        }
        text_append(&text, &byte, 1);
    }
    scanner->at++;
    Name *name = name_intern(scanner->model, text_string(&text), text.size);
    text_free(&text);
    return name;
}

Name *old_scan_name(Scanner *scanner)
{
    if (!old_scan_at_name(scanner))
        old_scan_fail(scanner, "a name");
    size_t length = word_length(scanner);
    if (!length)
        return scan_quoted(scanner);
    scanner->at += length;
    return name_intern(scanner->model, scanner->at - length, length);
}

Bytes old_scan_string(Scanner *scanner)
{
    const Name *name = old_scan_name(scanner);
    return (Bytes){(const uint8_t *)name->text, name->size};
}

bool old_scan_at_real(Scanner *scanner)
{
    char *end = NULL;
    old_scan_peek(scanner);
    (void)strtod(scanner->at, &end);
    return end > scanner->at + strspn(scanner->at, "-0123456789") && !isalnum((unsigned char)*end) && *end != '_';
}

static void take_number(Scanner *scanner, const char *end)
{
    if (end == scanner->at)
        old_scan_fail(scanner, "a number");
    scanner->at = end;
}

int64_t old_scan_integer(Scanner *scanner)
{
    char *end = NULL;
    old_scan_peek(scanner);
    int64_t number = (int64_t)strtoull(scanner->at, &end, 10); // it negates as well, so both signs reach their limits
    take_number(scanner, end);
    return number;
}

double old_scan_real(Scanner *scanner)
{
    char *end = NULL;
    old_scan_peek(scanner);
    double number = strtod(scanner->at, &end);
    take_number(scanner, end);
    return number;
}

// ELEMENT_UNKNOWN, with nothing taken, unless an element type follows.
static int32_t scan_element(Scanner *scanner)
{
    for (int32_t element = ELEMENT_FLOAT; element_name(element); element++)
        if (accept_word(scanner, element_name(element)))
            return element;
    return ELEMENT_UNKNOWN;
}

static const Type *scan_shape(Scanner *scanner, TypeKind kind, int32_t element)
{
    VECTOR(Dim) dims = {0};
    bool has_brackets = old_scan_accept(scanner, "[");
    while (has_brackets && old_scan_more(scanner, dims.count, "]")) {
        Dim dim = dim_unknown();
        if (old_scan_at_name(scanner))
            dim = dim_declared(scanner->model, old_scan_name(scanner));
        else if (!old_scan_accept(scanner, "?"))
            dim = dim_number(old_scan_integer(scanner));
        VECTOR_PUSH(&dims, dim);
    }
    int32_t rank = has_brackets && !dims.count ? RANK_UNKNOWN : (int32_t)dims.count;
    const Type *type = type_make(scanner->model, kind, element, rank, dims.items, NULL);
    VECTOR_FREE(&dims);
    return type;
}

const Type *old_scan_type(Scanner *scanner)
{
    int32_t element = scan_element(scanner);
    if (element)
        return scan_shape(scanner, TYPE_TENSOR, element);

    const Type *type = NULL;
    if (old_scan_accept(scanner, "sparse_tensor(")) {
        type = scan_shape(scanner, TYPE_SPARSE_TENSOR, scan_element(scanner));
    } else if (old_scan_accept(scanner, "map(")) {
        element = scan_element(scanner);
        old_scan_expect(scanner, ",");
        type = type_make(scanner->model, TYPE_MAP, element, RANK_UNKNOWN, NULL, old_scan_type(scanner));
    } else if (old_scan_accept(scanner, "seq(")) {
        type = type_make(scanner->model, TYPE_SEQUENCE, 0, RANK_UNKNOWN, NULL, old_scan_type(scanner));
    } else if (old_scan_accept(scanner, "optional(")) {
        type = type_make(scanner->model, TYPE_OPTIONAL, 0, RANK_UNKNOWN, NULL, old_scan_type(scanner));
    }
    if (type)
        old_scan_expect(scanner, ")");
    return type;
}

// Rounds towards zero, and takes what is too small for a normal number for zero.
static uint64_t half_of_single(uint32_t bits)
{
    int32_t exponent = (int32_t)(bits >> 23 & 0xFF) - 127 + 15;
    uint32_t sign = bits >> 16 & 0x8000;
    if (exponent <= 0)
        return sign;
    if (exponent >= 31)
        return sign | 0x7C00 | ((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x200 : 0);
    return sign | (uint32_t)exponent << 10 | (bits >> 13 & 0x3FF);
}

static bool is_real(int32_t element)
{
    return element == ELEMENT_FLOAT || element == ELEMENT_DOUBLE || element == ELEMENT_FLOAT16 ||
           element == ELEMENT_BFLOAT16;
}

static uint64_t bits_of_real(int32_t element, double real)
{
    union {
        float single;
        double real;
        uint32_t single_bits;
        uint64_t bits;
    } number = {.real = real};
    if (element == ELEMENT_DOUBLE)
        return number.bits;
    number.single = (float)real;
    if (element == ELEMENT_FLOAT16)
        return half_of_single(number.single_bits);
    return element == ELEMENT_BFLOAT16 ? number.single_bits >> 16 : number.single_bits;
}

// Elements of under a byte are packed from the low bits up.
static void store(uint8_t *bytes, int32_t element, size_t index, uint64_t bits)
{
    size_t width = (size_t)element_bits(element);
    if (width < 8)
        bytes[index * width / 8] |= (uint8_t)((bits & ((1U << width) - 1)) << (index * width % 8));
    else
        memcpy(bytes + index * width / 8, &bits, width > 64 ? sizeof bits : width / 8);
}

static size_t count_of(const Scanner *scanner, const Type *type)
{
    if (!type_is_tensor(type) || type_count(type) < 0)
        old_scan_fail(scanner, "had a static tensor type");
    return (size_t)type_count(type);
}

// Not in the arena, so that the pages of a large weight are never touched.
static void *new_storage(Model *model, size_t count, size_t size)
{
    void *storage = memory_new(count + 1, size);
    VECTOR_PUSH(&model->resources, (Resource){free, storage});
    return storage;
}

const Tensor *old_scan_counting_tensor(Scanner *scanner, const Type *type)
{
    size_t count = count_of(scanner, type);
    int32_t element = type->element;
    if (element == ELEMENT_STRING)
        return tensor_from_strings(scanner->model, type, new_storage(scanner->model, count, sizeof(Bytes)));
    uint8_t *bytes = new_storage(scanner->model, (size_t)tensor_size_of(type), 1);
    for (size_t index = 0; count <= MOST_COUNTED && index < count; index++) {
        uint64_t integer = element == ELEMENT_BOOL ? index % 2 : index;
        store(bytes, element, index, is_real(element) ? bits_of_real(element, (double)index) : integer);
    }
    return tensor_from_bytes(scanner->model, type, bytes);
}

const Tensor *old_scan_tensor(Scanner *scanner, const Type *type)
{
    size_t count = count_of(scanner, type);
    int32_t element = type->element;
    old_scan_expect(scanner, "{");
    if (old_scan_accept(scanner, "}") || old_scan_accept(scanner, "...}"))
        return old_scan_counting_tensor(scanner, type);

    void *storage = element == ELEMENT_STRING ? new_storage(scanner->model, count, sizeof(Bytes))
                                              : new_storage(scanner->model, (size_t)tensor_size_of(type), 1);
    const char *first = scanner->at;
    for (size_t index = 0; index < count; index++) {
        if (index && !old_scan_accept(scanner, ",")) {
            if (memchr(first, ',', (size_t)(scanner->at - first)))
                old_scan_fail(scanner, "more elements");
            scanner->at = first;
        }
        if (element == ELEMENT_STRING)
            ((Bytes *)storage)[index] = old_scan_string(scanner);
        else if (is_real(element))
            store(storage, element, index, bits_of_real(element, old_scan_real(scanner)));
        else
            store(storage, element, index, (uint64_t)old_scan_integer(scanner));
    }
    old_scan_expect(scanner, "}");
    return element == ELEMENT_STRING ? tensor_from_strings(scanner->model, type, storage)
                                     : tensor_from_bytes(scanner->model, type, storage);
}
