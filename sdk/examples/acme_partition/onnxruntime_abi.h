// As much of onnxruntime's C interface as one custom operator needs. It is stable across releases, and onnxruntime's
// wheel has no headers. A vendor with its SDK at hand includes onnxruntime_c_api.h instead.
#ifndef ACME_ONNXRUNTIME_ABI_H
#define ACME_ONNXRUNTIME_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
    ORT_VERSION = 16,
    ORT_FAIL = 1,
    ORT_FLOAT = 1,
    ORT_VARIADIC = 2,
};

// NULL is success.
typedef struct OrtStatus OrtStatus;
typedef struct OrtCustomOp OrtCustomOp;

// The table of functions. The gaps are those that are not called here.
typedef struct OrtApi {
    OrtStatus *(*CreateStatus)(int code, const char *message);
    void *gap_to_26[25];
    OrtStatus *(*CreateCustomOpDomain)(const char *name, void **domain);
    OrtStatus *(*CustomOpDomain_Add)(void *domain, const OrtCustomOp *op);
    OrtStatus *(*AddCustomOpDomain)(void *options, void *domain);
    void *gap_to_51[22];
    OrtStatus *(*GetTensorMutableData)(void *value, float **data);
    void *gap_to_61[9];
    OrtStatus *(*GetDimensionsCount)(const void *shape, size_t *rank);
    OrtStatus *(*GetDimensions)(const void *shape, int64_t *sizes, size_t rank);
    void *gap_to_65[2];
    OrtStatus *(*GetTensorTypeAndShape)(const void *value, void **shape);
    void *gap_to_86[20];
    OrtStatus *(*KernelInfoGetAttribute_int64)(const void *info, const char *name, int64_t *number);
    OrtStatus *(*KernelInfoGetAttribute_string)(const void *info, const char *name, char *text, size_t *size);
    OrtStatus *(*KernelContext_GetInputCount)(const void *context, size_t *count);
    OrtStatus *(*KernelContext_GetOutputCount)(const void *context, size_t *count);
    OrtStatus *(*KernelContext_GetInput)(const void *context, size_t index, void **value);
    OrtStatus *(*KernelContext_GetOutput)(void *context, size_t index, const int64_t *sizes, size_t rank, void **value);
    void *gap_to_99[7];
    void (*ReleaseTensorTypeAndShapeInfo)(void *shape);
} OrtApi;

typedef struct OrtApiBase {
    const OrtApi *(*GetApi)(uint32_t version);
} OrtApiBase;

struct OrtCustomOp {
    uint32_t version;
    void *CreateKernel; // gives way to CreateKernelV2
    const char *(*GetName)(const OrtCustomOp *op);
    const char *(*GetExecutionProviderType)(const OrtCustomOp *op);
    int (*GetInputType)(const OrtCustomOp *op, size_t index);
    size_t (*GetInputTypeCount)(const OrtCustomOp *op);
    int (*GetOutputType)(const OrtCustomOp *op, size_t index);
    size_t (*GetOutputTypeCount)(const OrtCustomOp *op);
    void *KernelCompute; // likewise
    void (*KernelDestroy)(void *kernel);
    int (*GetInputCharacteristic)(const OrtCustomOp *op, size_t index);
    int (*GetOutputCharacteristic)(const OrtCustomOp *op, size_t index);
    int (*GetInputMemoryType)(const OrtCustomOp *op, size_t index);
    int (*GetVariadicInputMinArity)(const OrtCustomOp *op);
    int (*GetVariadicInputHomogeneity)(const OrtCustomOp *op);
    int (*GetVariadicOutputMinArity)(const OrtCustomOp *op);
    int (*GetVariadicOutputHomogeneity)(const OrtCustomOp *op);
    OrtStatus *(*CreateKernelV2)(const OrtCustomOp *op, const OrtApi *api, const void *info, void **kernel);
    OrtStatus *(*KernelComputeV2)(void *kernel, void *context);
    void *later[7]; // what later versions add
};

// What onnxruntime looks for in a library of custom operators.
OrtStatus *RegisterCustomOps(void *options, const OrtApiBase *base);

#endif
