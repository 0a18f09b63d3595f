// com.acme.Program as a custom operator of onnxruntime. That does not tell an operator where the model is, so the file
// of programs is looked for in the working directory.
#include "chip.h"
#include "onnxruntime_abi.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_AXES = 32
};

typedef struct Kernel {
    const OrtApi *api;
    void *file;
    size_t file_size;
    Program program;
} Kernel;

typedef struct Shape {
    size_t rank;
    int64_t sizes[MOST_AXES];
} Shape;

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        OrtStatus *failure = (call);                                                                                   \
        if (failure)                                                                                                   \
            return failure;                                                                                            \
    } while (0)

static bool load(Kernel *kernel, const char *name, size_t offset)
{
    int descriptor = strchr(name, '/') ? -1 : open(name, O_RDONLY);
    if (descriptor < 0)
        return false;
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return false;
    kernel->file = file;
    kernel->file_size = size;
    return offset < size && offset % sizeof(float) == 0 &&
           chip_load(&kernel->program, (char *)file + offset, size - offset);
}

static void destroy_kernel(void *made)
{
    Kernel *kernel = made;
    if (kernel && kernel->file)
        munmap(kernel->file, kernel->file_size);
    free(kernel);
}

static OrtStatus *create_kernel(const OrtCustomOp *op, const OrtApi *api, const void *info, void **made)
{
    (void)op;
    char name[256], message[400];
    size_t size = sizeof name;
    int64_t offset = 0;
    TRY(api->KernelInfoGetAttribute_string(info, "file", name, &size));
    TRY(api->KernelInfoGetAttribute_int64(info, "offset", &offset));
    Kernel *kernel = calloc(1, sizeof *kernel);
    if (kernel && load(kernel, name, (size_t)offset)) {
        kernel->api = api;
        *made = kernel;
        return NULL;
    }
    destroy_kernel(kernel);
    snprintf(message, sizeof message, "%s is not in the working directory, or is not this model's file of programs",
             name);
    return api->CreateStatus(ORT_FAIL, message);
}

static OrtStatus *read_input(const OrtApi *api, void *context, size_t index, Shape *shape, Register *into)
{
    void *value = NULL, *info = NULL;
    TRY(api->KernelContext_GetInput(context, index, &value));
    TRY(api->GetTensorTypeAndShape(value, &info));
    OrtStatus *status = api->GetDimensionsCount(info, &shape->rank);
    if (!status)
        status = shape->rank && shape->rank <= MOST_AXES
                     ? api->GetDimensions(info, shape->sizes, shape->rank)
                     : api->CreateStatus(ORT_FAIL, "the chip cannot take that rank");
    api->ReleaseTensorTypeAndShapeInfo(info);
    TRY(status);
    *into = (Register){NULL, 1, (size_t)shape->sizes[shape->rank - 1], index};
    for (size_t axis = 0; axis + 1 < shape->rank; axis++)
        into->rows *= (size_t)shape->sizes[axis];
    return api->GetTensorMutableData(value, &into->data);
}

static OrtStatus *write_output(const OrtApi *api, void *context, size_t index, Shape shape, Register from)
{
    void *value = NULL;
    float *data = NULL;
    shape.sizes[shape.rank - 1] = (int64_t)from.columns;
    TRY(api->KernelContext_GetOutput(context, index, shape.sizes, shape.rank, &value));
    TRY(api->GetTensorMutableData(value, &data));
    if (data && from.data)
        memcpy(data, from.data, from.rows * from.columns * sizeof *data);
    return NULL;
}

static OrtStatus *run_program(const Kernel *kernel, void *context, Shape *shapes, Register *registers)
{
    const OrtApi *api = kernel->api;
    const Program *program = &kernel->program;
    size_t input_count = 0, output_count = 0;
    TRY(api->KernelContext_GetInputCount(context, &input_count));
    TRY(api->KernelContext_GetOutputCount(context, &output_count));
    if (input_count != program->header->input_count || output_count != program->header->output_count)
        return api->CreateStatus(ORT_FAIL, "the program is not this node's");
    for (size_t index = 0; index < input_count; index++)
        TRY(read_input(api, context, index, &shapes[index], &registers[index]));
    if (!chip_run(program, registers))
        return api->CreateStatus(ORT_FAIL, "the inputs do not fit the program, or memory ran out");
    for (size_t index = 0; index < output_count; index++) {
        Register result = registers[program->outputs[index]];
        TRY(write_output(api, context, index, shapes[result.rows_from], result));
    }
    return NULL;
}

static OrtStatus *compute(void *made, void *context)
{
    const Kernel *kernel = made;
    const Header *header = kernel->program.header;
    Shape *shapes = calloc(header->input_count, sizeof *shapes);
    Register *registers = calloc((size_t)header->input_count + header->step_count, sizeof *registers);
    OrtStatus *status = shapes && registers ? run_program(kernel, context, shapes, registers)
                                            : kernel->api->CreateStatus(ORT_FAIL, "memory ran out");
    for (size_t index = 0; registers && index < header->step_count; index++)
        free(registers[header->input_count + index].data);
    free(registers);
    free(shapes);
    return status;
}

// onnxruntime asks for the operator's signature through functions: any number of floats in and out, on the CPU.
#define ANSWER(type, name, value)                                                                                      \
    static type name(const OrtCustomOp *op)                                                                            \
    {                                                                                                                  \
        return (void)op, (value);                                                                                      \
    }
#define ANSWER_FOR_EACH(name, value)                                                                                   \
    static int name(const OrtCustomOp *op, size_t index)                                                               \
    {                                                                                                                  \
        return (void)op, (void)index, (value);                                                                         \
    }
ANSWER(const char *, operator_name, ACME_PROGRAM)
ANSWER(const char *, provider, "CPUExecutionProvider")
ANSWER(size_t, one_list, 1)
ANSWER(int, one, 1)
ANSWER_FOR_EACH(floats, ORT_FLOAT)
ANSWER_FOR_EACH(variadic, ORT_VARIADIC)
ANSWER_FOR_EACH(default_memory, 0)

static const OrtCustomOp program_operator = {
    .version = ORT_VERSION,
    .GetName = operator_name,
    .GetExecutionProviderType = provider,
    .GetInputType = floats,
    .GetInputTypeCount = one_list,
    .GetOutputType = floats,
    .GetOutputTypeCount = one_list,
    .KernelDestroy = destroy_kernel,
    .GetInputCharacteristic = variadic,
    .GetOutputCharacteristic = variadic,
    .GetInputMemoryType = default_memory,
    .GetVariadicInputMinArity = one,
    .GetVariadicInputHomogeneity = one,
    .GetVariadicOutputMinArity = one,
    .GetVariadicOutputHomogeneity = one,
    .CreateKernelV2 = create_kernel,
    .KernelComputeV2 = compute,
};

// The domain must outlive every session, so it is never released.
OrtStatus *RegisterCustomOps(void *options, const OrtApiBase *base)
{
    const OrtApi *api = base->GetApi(ORT_VERSION);
    void *domain = NULL;
    TRY(api->CreateCustomOpDomain(ACME_DOMAIN, &domain));
    TRY(api->CustomOpDomain_Add(domain, &program_operator));
    return api->AddCustomOpDomain(options, domain);
}
