// Producers that pull. One that has the trait OH_PULLS is asked for a region of its tensor, and pulls the regions of
// its sources that it needs for that. Their producers do the same, so a chain of them holds no tensor in between:
//
//     static int32_t negate(const oh_request *request)
//     {
//         const float *in = oh_pull(request, 0, request->region);
//         float *out = request->out;
//         for (uint64_t index = 0; in && index < oh_region_count(request->region); index++)
//             out[index] = -in[index];
//         return 0;
//     }
//
// The host makes a produced source again for each pull, with these exceptions, which it makes once and holds whole: one
// of at most 128 KiB; one whose producer does not pull, or has a `grain` over 256; a reshaped transposition under
// another; and the sources of a producer that does not pull, or whose call would lead to more than 64 calls.
#ifndef ONNXHOST_PRODUCERS_H
#define ONNXHOST_PRODUCERS_H

#include "run.h"
#include "tensors.h"
#include "types.h"

#if OH_ABI_LEVEL >= 2

// A region of the source with that index, with its runs side by side and aligned for an element. One run of stored
// bytes is not copied. Pull about as much at a time as the request is for, however large the source is.
// Level: 2.
// Memory: the host owns the bytes, which last until the producer returns or pulls that source again.
// Fails: if the source cannot be made, or the region lies outside it or splits a byte, as only the end of a single run
// may. It then gives NULL, and the producer should return; what it returns no longer matters.
static inline const void *oh_pull(const oh_request *request, uint64_t source, oh_region region)
{
    return request->pull(request, source, region);
}

// The region of `length` elements from `first` on.
// Level: 2.
static inline oh_region oh_range(uint64_t first, uint64_t length)
{
    oh_region region = {first, length, 1, length};
    return region;
}

// How many elements a region has.
// Level: 2.
static inline uint64_t oh_region_count(oh_region region)
{
    return region.runs * region.length;
}

// The short form of oh_produce_tensor() for a producer that pulls, and whose tensor has the shape of its one source.
// Its regions start on a byte in both.
// Level: 2.
static inline oh_tensor oh_map_tensor(oh_pass *pass, int32_t element, oh_tensor source,
                                      int32_t (*produce)(const oh_request *request), const void *context,
                                      size_t context_size)
{
    oh_type type = oh_type_of(pass, source);
    int32_t rank = oh_type_rank(pass, type);
    int64_t *sizes = (int64_t *)oh_alloc(pass, rank > 0 ? (uint64_t)rank * sizeof *sizes : 0);
    uint64_t count = 1;
    for (int32_t axis = 0; axis < rank; axis++) {
        sizes[axis] = oh_type_dim(pass, type, axis).number;
        count *= (uint64_t)sizes[axis];
    }
    // Four elements of any type are whole bytes. Fewer than that may be packed although each seems to have a byte.
    uint64_t grain = count < 4 || oh_tensor_size(pass, source) < count ? 4 : 1;
    oh_producer_info producer = {sizeof producer, produce, context, context_size, &source, 1, OH_PULLS, grain, 0};
    return oh_produce_tensor(pass, element, rank, sizes, &producer);
}

#endif

#endif
