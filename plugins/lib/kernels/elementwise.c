// Producers that compute each element from those at its place. They hand on the region that they are asked for. An
// operand of another shape is first broadcast by a view, but a single number is only repeated over one chunk.
#include "classes.h"

typedef struct Step {
    Operation operation;
    int32_t from, to;
    int32_t operand_count;
    bool is_single[2];
} Step;

static int32_t produce_step(const oh_request *request)
{
    const Step *step = request->context;
    size_t width = element_size(step->from), out_width = element_size(step->to);
    int32_t class = class_of(step->from);
    const char *sources[2] = {0};
    const void *operands[2] = {0};
    Chunk rooms[2], result;
    uint64_t total = oh_region_count(request->region);
    for (int32_t at = 0; at < step->operand_count; at++) {
        sources[at] = oh_pull(request, (uint64_t)at, step->is_single[at] ? oh_range(0, 1) : request->region);
        if (!sources[at])
            return 1;
        if (!step->is_single[at])
            continue;
        size_t size = element_size(class);
        const void *number = class_load(step->from, sources[at], 1, &result);
        for (size_t index = 0; index < CHUNK && index < total; index++)
            memcpy((char *)&rooms[at] + index * size, number, size);
        operands[at] = &rooms[at];
    }
    for (uint64_t done = 0; done < total; done += CHUNK) {
        size_t count = total - done < CHUNK ? total - done : CHUNK;
        void *out = (char *)request->out + done * out_width;
        for (int32_t at = 0; at < step->operand_count; at++)
            if (!step->is_single[at])
                operands[at] = class_load(step->from, sources[at] + done * width, count, &rooms[at]);
        bool is_direct = step->to == class && step->operation != DO_COPY;
        if (step->operation != DO_COPY)
            class_apply(class, step->operation, operands[0], operands[step->operand_count - 1], count,
                        is_direct ? out : &result);
        if (!is_direct)
            class_store(class, step->operation == DO_COPY ? operands[0] : &result, count, step->to, out);
    }
    return 0;
}

oh_tensor apply(Evaluation *e, Operation operation, oh_tensor a, oh_tensor b)
{
    int32_t element = element_of(e, a);
    if (!element_size(element) || (b && element_of(e, b) != element) ||
        !class_apply(class_of(element), operation, NULL, NULL, 0, NULL))
        return refuse(e, "there is no kernel for its element type");
    Step step = {operation, element, operation >= DO_EQUAL ? OH_BOOL : element, b ? 2 : 1, {false, false}};
    Shape shape = broadcast_shapes(e, shape_of(e, a), shape_of(e, b));
    oh_tensor sources[] = {a, b};
    for (int32_t at = 0; at < step.operand_count; at++) {
        step.is_single[at] = count_of(e, sources[at]) == 1;
        sources[at] = step.is_single[at] ? sources[at] : broadcast(e, sources[at], &shape);
    }
    return produce(e, step.to, &shape,
                   (Production){produce_step, &step, sizeof step, sources, (size_t)step.operand_count, false});
}

oh_tensor converted(Evaluation *e, oh_tensor tensor, int32_t element)
{
    Step step = {DO_COPY, element_of(e, tensor), element, 1, {false, false}};
    if (!element_size(step.from) || !element_size(element))
        return refuse(e, "there is no kernel for its element type");
    Shape shape = shape_of(e, tensor);
    return step.from == element
               ? tensor
               : produce(e, element, &shape, (Production){produce_step, &step, sizeof step, &tensor, 1, false});
}

oh_tensor held(Evaluation *e, oh_tensor tensor)
{
    Step step = {DO_COPY, element_of(e, tensor), element_of(e, tensor), 1, {false, false}};
    Shape shape = shape_of(e, tensor);
    return produce(e, step.to, &shape, (Production){produce_step, &step, sizeof step, &tensor, 1, true});
}

static int32_t produce_choice(const oh_request *request)
{
    size_t width = *(const size_t *)request->context;
    const uint8_t *condition = oh_pull(request, 0, request->region);
    const char *yes = oh_pull(request, 1, request->region), *no = oh_pull(request, 2, request->region);
    if (!condition || !yes || !no)
        return 1;
    for (uint64_t index = 0; index < oh_region_count(request->region); index++)
        memcpy((char *)request->out + index * width, (condition[index] ? yes : no) + index * width, width);
    return 0;
}

oh_tensor where(Evaluation *e, oh_tensor condition, oh_tensor a, oh_tensor b)
{
    size_t width = width_of(element_of(e, a));
    if (element_of(e, condition) != OH_BOOL || element_of(e, a) != element_of(e, b))
        return refuse(e, "its types do not fit");
    Shape shape = broadcast_shapes(e, shape_of(e, condition), broadcast_shapes(e, shape_of(e, a), shape_of(e, b)));
    oh_tensor sources[] = {broadcast(e, condition, &shape), broadcast(e, a, &shape), broadcast(e, b, &shape)};
    return produce(e, element_of(e, a), &shape, (Production){produce_choice, &width, sizeof width, sources, 3, false});
}
