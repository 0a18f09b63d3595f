// Conditions and computed attributes. A list is never stored: each function says how long its result is and what stands
// at an index. So `all(c == 1)` reads a weight only up to its first other element, and evaluation needs no memory.
#include "functions.h"
#include "lib/numbers.h"
#include "match.h"

static const Number unknown = {0};

static oh_tensor constant_of(const Match *match, const Term *name)
{
    oh_tensor tensor = known_tensor(match->pass, match->values[name->variable->index]);
    return element_size(oh_element_of(match->pass, tensor)) ? tensor : NULL;
}

static Number constant_item(Match *match, const Term *name, uint64_t index)
{
    struct Window *window = &match->window;
    oh_tensor tensor = constant_of(match, name);
    int32_t element = oh_element_of(match->pass, tensor);
    uint64_t offset = index * element_size(element), size = tensor ? oh_tensor_size(match->pass, tensor) : 0;
    if (offset >= size)
        return unknown;
    if (tensor != window->tensor || offset < window->start || offset - window->start >= window->size) {
        window->tensor = tensor;
        window->start = offset;
        window->size = size - offset < sizeof window->bytes ? size - offset : sizeof window->bytes;
        oh_read_tensor(match->pass, tensor, offset, window->size, window->bytes);
    }
    return number_from(element, window->bytes + (offset - window->start), 0);
}

// Lists that are taken item by item must be equally long.
static int64_t common_length(Match *match, const Term *term)
{
    int64_t first = evaluate_length(match, term->operands[0]);
    if (term->count == 1 || !term_is_list(term->operands[1]))
        return first;
    int64_t second = evaluate_length(match, term->operands[1]);
    return !term_is_list(term->operands[0]) || first == second ? second : -1;
}

int64_t evaluate_length(Match *match, const Term *term)
{
    if (++match->item_steps > MOST_ITEM_STEPS)
        return -1;
    if (!term_is_list(term))
        return 1;
    if (term->kind == TERM_LIST)
        return term->count;
    if (term->kind == TERM_FUNCTION)
        return (term->function->length ? term->function->length : common_length)(match, term);
    if (term->variable->kind != NAME_CONST)
        return match->data[term->variable->index].count;
    oh_tensor tensor = constant_of(match, term);
    return tensor ? (int64_t)(oh_tensor_size(match->pass, tensor) / element_size(oh_element_of(match->pass, tensor)))
                  : -1;
}

Number evaluate_item(Match *match, const Term *term, int64_t index)
{
    if (++match->item_steps > MOST_ITEM_STEPS)
        return unknown;
    index = term_is_list(term) ? index : 0;
    if (term->kind == TERM_NUMBER)
        return term->number;
    if (term->kind == TERM_FUNCTION)
        return term->function->item(match, term, index);
    if (term->kind == TERM_LIST)
        return index < term->count ? evaluate_item(match, term->operands[index], 0) : unknown;
    if (term->variable->kind == NAME_CONST)
        return constant_item(match, term, (uint64_t)index);
    const Datum *datum = &match->data[term->variable->index];
    return index < datum->count ? datum->items[index] : unknown;
}

const char *evaluate_text(const Match *match, const Term *term)
{
    return term->kind == TERM_TEXT ? term->text : match->data[term->variable->index].text;
}

bool evaluate_datum(Match *match, const Term *term, Datum *datum)
{
    int64_t length = term->sort == SORT_TEXT ? 0 : evaluate_length(match, term);
    if (length < 0 || length > MOST_ITEMS)
        return false;
    datum->sort = term->sort;
    datum->count = (int32_t)length;
    datum->text = term->sort == SORT_TEXT ? evaluate_text(match, term) : NULL;
    for (int32_t index = 0; index < datum->count; index++) {
        datum->items[index] = evaluate_item(match, term, index);
        if (!number_is_fixed(datum->items[index]))
            return false;
    }
    return true;
}
