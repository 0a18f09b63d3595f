// Transposing a weight while the model is written, so that it never sits on the heap. <onnxhost/plugin.h> leaves this
// header out, because it brings in the compiler's vector intrinsics.
#ifndef ONNXHOST_TRANSPOSE_H
#define ONNXHOST_TRANSPOSE_H

#include "helpers/shapes.h"
#include "run.h"
#include "tensors.h"
#include "transpose_kernels.h"

// The producer behind oh_transpose_tensor() at level 1. Its context is the source's oh_matrix, less the data.
static inline int32_t oh_produce_transposed(const oh_request *request)
{
    oh_matrix source = *(const oh_matrix *)request->context;
    source.data = request->sources[0];
    oh_transpose(&source, request->first_row, request->row_count, request->out);
    return 0;
}

// The transposition of a 2-D tensor. NULL for another rank, or if an element is not 1, 2, 4 or 8 whole bytes. At
// level 2 its producer pulls, and transposing the result again, in any pass, gives the stored bytes back.
static inline oh_tensor oh_transpose_tensor(oh_pass *pass, oh_tensor tensor)
{
    oh_type type = oh_type_of(pass, tensor);
    int32_t element = oh_type_element(pass, type);
    if (oh_type_rank(pass, type) != 2 || element == OH_STRING)
        return NULL;
    int64_t sizes[] = {oh_type_dim(pass, type, 1).number, oh_type_dim(pass, type, 0).number};
    uint64_t count = (uint64_t)sizes[0] * (uint64_t)sizes[1], bytes = oh_tensor_size(pass, tensor);
    if (count == 0)
        return oh_reshape_tensor(pass, tensor, 2, sizes);
    uint64_t width = bytes / count;
    if (width != 1 && width != 2 && width != 4 && width != 8)
        return NULL;

    oh_matrix source = {NULL, (size_t)sizes[1], (size_t)sizes[0], (size_t)width};
    unsigned char before[256], after[sizeof before];
    if (bytes <= sizeof before) { // a producer would cost more than these few bytes
        oh_read_tensor(pass, tensor, 0, bytes, before);
        if (oh_failed(pass))
            return NULL;
        source.data = before;
        oh_transpose_portably(&source, 0, source.columns, after);
        return oh_make_tensor(pass, element, 2, sizes, after);
    }
#if OH_ABI_LEVEL >= 2
    oh_producer_info producer = {
        sizeof producer, oh_pull_transposed, &source, sizeof source, &tensor, 1, OH_PULLS | OH_TRANSPOSES, 1, 0};
#else
    oh_producer_info producer = {sizeof producer, oh_produce_transposed, &source, sizeof source, &tensor, 1};
#endif
    return oh_produce_tensor(pass, element, 2, sizes, &producer);
}

#endif
