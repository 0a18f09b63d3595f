// CastLike as a Cast. Only a Cast to a small float may say how it saturates and rounds, or onnxruntime refuses it.
#include "lib/numbers.h"
#include "writer.h"

bool spell_cast_like(Writer *writer)
{
    oh_pass *pass = writer->pass;
    int32_t element = oh_element_of(pass, given(writer, 1));
    oh_value result = with_int(writer, "to", element, OP(writer, "Cast", given(writer, 0)));
    const char *name = NULL;
    for (int32_t index = 0; (name = oh_attribute_name(pass, writer->node, index)); index++) {
        oh_attribute attribute = oh_get_attribute(pass, writer->node, name);
        if (!element_size(element) && element != OH_STRING)
            oh_set_attribute(pass, oh_producer(pass, result), &attribute);
    }
    return finish(writer, result);
}
