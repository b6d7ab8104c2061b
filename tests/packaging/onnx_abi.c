// Compiles only if onnx_ops/runtime.h agrees with ONNX Runtime's own header.
#include "onnx_ops/runtime.h"

#if __has_include(<onnxruntime_c_api.h>) || !defined(__clang_analyzer__)
#include <onnxruntime_c_api.h>

#define SAME(theirs, ours) _Static_assert((size_t)(theirs) == (size_t)(ours), #theirs);
#define SAME_PLACE(place, result, name, parameters) \
    SAME(offsetof(OrtApi, name), (place) * sizeof(AnyFunction))
#define SAME_FIELD(theirs, ours) SAME(offsetof(OrtCustomOp, theirs), offsetof(CustomOp, ours))

RUNTIME_FUNCTIONS(SAME_PLACE)
SAME_FIELD(GetName, name)
SAME_FIELD(GetExecutionProviderType, provider)
SAME_FIELD(GetInputType, input_type)
SAME_FIELD(GetInputTypeCount, input_count)
SAME_FIELD(GetOutputType, output_type)
SAME_FIELD(GetOutputTypeCount, output_count)
SAME_FIELD(KernelDestroy, destroy)
SAME_FIELD(GetInputCharacteristic, input_is_optional)
SAME_FIELD(GetOutputCharacteristic, output_is_optional)
SAME_FIELD(GetInputMemoryType, input_memory)
SAME_FIELD(CreateKernelV2, create)
SAME_FIELD(KernelComputeV2, compute)
SAME_FIELD(GetEndVersion, last_opset)
SAME(ORT_FAIL, FAULT_FAIL)
SAME(ORT_INVALID_ARGUMENT, FAULT_INVALID_ARGUMENT)
SAME(INPUT_OUTPUT_OPTIONAL, 1)
SAME(ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, INT32_TYPE)
SAME(ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, INT64_TYPE)
#endif
