// The part of ONNX Runtime's C ABI that the operators use, so that a build needs none of its files.
// Its table of functions only ever grows. tests/packaging/onnx_abi.c holds this to the real header.
#ifndef ONNX_OPS_RUNTIME_H
#define ONNX_OPS_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define RUNTIME_CALL __stdcall
#else
#define RUNTIME_CALL
#endif

enum { RUNTIME_VERSION = 17 }; // the first that lends its threads

typedef struct OrtStatus *Fault; // NULL for none
typedef struct OrtValue Value;
typedef struct OrtKernelInfo NodeInfo;
typedef struct OrtKernelContext Context;
typedef struct OrtTensorTypeAndShapeInfo ValueInfo;
typedef struct OrtCustomOpDomain Domain;
typedef struct OrtSessionOptions SessionOptions;
typedef struct CustomOp CustomOp;

enum { FAULT_FAIL = 1, FAULT_INVALID_ARGUMENT = 2 };
enum { ANY_TYPE, FLOAT_TYPE, INT32_TYPE = 6, INT64_TYPE };

// Each with its place in the table.
// clang-format off
#define RUNTIME_FUNCTIONS(X) \
    X(0, Fault, CreateStatus, (int, const char *)) \
    X(26, Fault, CreateCustomOpDomain, (const char *, Domain **)) \
    X(27, Fault, CustomOpDomain_Add, (Domain *, const CustomOp *)) \
    X(28, Fault, AddCustomOpDomain, (SessionOptions *, Domain *)) \
    X(51, Fault, GetTensorMutableData, (const Value *, void **)) \
    X(60, Fault, GetTensorElementType, (const ValueInfo *, int *)) \
    X(61, Fault, GetDimensionsCount, (const ValueInfo *, size_t *)) \
    X(62, Fault, GetDimensions, (const ValueInfo *, int64_t *, size_t)) \
    X(65, Fault, GetTensorTypeAndShape, (const Value *, ValueInfo **)) \
    X(85, Fault, KernelInfoGetAttribute_float, (const NodeInfo *, const char *, float *)) \
    X(86, Fault, KernelInfoGetAttribute_int64, (const NodeInfo *, const char *, int64_t *)) \
    X(87, Fault, KernelInfoGetAttribute_string, (const NodeInfo *, const char *, char *, size_t *)) \
    X(88, Fault, KernelContext_GetInputCount, (const Context *, size_t *)) \
    X(89, Fault, KernelContext_GetOutputCount, (const Context *, size_t *)) \
    X(90, Fault, KernelContext_GetInput, (const Context *, size_t, const Value **)) \
    X(91, Fault, KernelContext_GetOutput, (Context *, size_t, const int64_t *, size_t, Value **)) \
    X(93, void, ReleaseStatus, (Fault)) \
    X(99, void, ReleaseTensorTypeAndShapeInfo, (ValueInfo *)) \
    X(101, void, ReleaseCustomOpDomain, (Domain *)) \
    X(163, Fault, KernelInfoGetAttributeArray_int64, (const NodeInfo *, const char *, int64_t *, size_t *)) \
    X(274, Fault, KernelContext_ParallelFor, (const Context *, void (*)(void *, size_t), size_t, size_t, void *))
// clang-format on

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE_FUNCTION(place, result, name, parameters) result(RUNTIME_CALL *name) parameters;
    RUNTIME_FUNCTIONS(DECLARE_FUNCTION)
} Runtime;

typedef void(RUNTIME_CALL *AnyFunction)(void);

typedef struct {
    const AnyFunction *(RUNTIME_CALL *get_table)(uint32_t version);
} RuntimeBase;

struct CustomOp {
    uint32_t version;
    AnyFunction old_create;
    const char *(RUNTIME_CALL *name)(const CustomOp *op);
    const char *(RUNTIME_CALL *provider)(const CustomOp *op);
    int(RUNTIME_CALL *input_type)(const CustomOp *op, size_t index);
    size_t(RUNTIME_CALL *input_count)(const CustomOp *op);
    int(RUNTIME_CALL *output_type)(const CustomOp *op, size_t index);
    size_t(RUNTIME_CALL *output_count)(const CustomOp *op);
    AnyFunction old_compute;
    void(RUNTIME_CALL *destroy)(void *kernel);
    int(RUNTIME_CALL *input_is_optional)(const CustomOp *op, size_t index);
    int(RUNTIME_CALL *output_is_optional)(const CustomOp *op, size_t index);
    int(RUNTIME_CALL *input_memory)(const CustomOp *op, size_t index);
    AnyFunction variadic[4];
    Fault(RUNTIME_CALL *create)(const CustomOp *op, const void *table, const NodeInfo *info,
                                void **kernel);
    Fault(RUNTIME_CALL *compute)(void *kernel, Context *context);
    AnyFunction infer_shapes, first_opset, last_opset;
};

#endif
