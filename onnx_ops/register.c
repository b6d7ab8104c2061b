// The domain ai.tamis, and the function by which ONNX Runtime loads it.
#include "onnx_ops/node.h"

#include "api/base/count_of.h"
#include "api/base/platform.h"

#include <stdlib.h>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

typedef struct {
    size_t count, required;
    int types[MOST_NODE_INPUTS]; // an output of ANY_TYPE has the type of such an input
} Tensors;

typedef struct {
    const char *name;
    DescribeNode *describe;
    Tensors inputs, outputs;
} Operator;

// clang-format off
static const Operator operators[] = {
    {"NonMaxSuppression", describe_suppression,
     {5, 2, {FLOAT_TYPE, FLOAT_TYPE, INT64_TYPE, FLOAT_TYPE, FLOAT_TYPE}}, {1, 1, {INT64_TYPE}}},
    {"TopK", describe_top_k, {2, 2, {ANY_TYPE, INT64_TYPE}}, {2, 2, {ANY_TYPE, INT64_TYPE}}},
    {"MaxPool", describe_max_pool, {1, 1, {ANY_TYPE}}, {2, 1, {ANY_TYPE, INT64_TYPE}}},
    {"AveragePool", describe_average_pool, {1, 1, {ANY_TYPE}}, {1, 1, {ANY_TYPE}}},
    {"RoiAlign", describe_roi_align, {3, 3, {FLOAT_TYPE, FLOAT_TYPE, INT64_TYPE}}, {1, 1, {FLOAT_TYPE}}},
    {"Gather", describe_gather, {2, 2, {ANY_TYPE, INT64_TYPE}}, {1, 1, {ANY_TYPE}}},
    {"Gather", describe_gather, {2, 2, {ANY_TYPE, INT32_TYPE}}, {1, 1, {ANY_TYPE}}},
    {"GatherElements", describe_gather_elements, {2, 2, {ANY_TYPE, INT64_TYPE}}, {1, 1, {ANY_TYPE}}},
    {"GatherElements", describe_gather_elements, {2, 2, {ANY_TYPE, INT32_TYPE}}, {1, 1, {ANY_TYPE}}},
    {"GatherND", describe_gather_nd, {2, 2, {ANY_TYPE, INT64_TYPE}}, {1, 1, {ANY_TYPE}}},
};
// clang-format on

static CustomOp ops[COUNT_OF(operators)];

static const Operator *operator_of(const CustomOp *op)
{
    return &operators[op - ops];
}

static const char *RUNTIME_CALL name(const CustomOp *op)
{
    return operator_of(op)->name;
}

static const char *RUNTIME_CALL provider(const CustomOp *op)
{
    (void)op;
    return NULL; // the CPU's
}

static int RUNTIME_CALL input_type(const CustomOp *op, size_t index)
{
    return operator_of(op)->inputs.types[index];
}

static size_t RUNTIME_CALL input_count(const CustomOp *op)
{
    return operator_of(op)->inputs.count;
}

static int RUNTIME_CALL input_is_optional(const CustomOp *op, size_t index)
{
    return index >= operator_of(op)->inputs.required;
}

static int RUNTIME_CALL input_memory(const CustomOp *op, size_t index)
{
    (void)op;
    (void)index;
    return 0; // the provider's own
}

static int RUNTIME_CALL output_type(const CustomOp *op, size_t index)
{
    return operator_of(op)->outputs.types[index];
}

static size_t RUNTIME_CALL output_count(const CustomOp *op)
{
    return operator_of(op)->outputs.count;
}

static int RUNTIME_CALL output_is_optional(const CustomOp *op, size_t index)
{
    return index >= operator_of(op)->outputs.required;
}

static void RUNTIME_CALL destroy(void *kernel)
{
    if (kernel)
        close_node_device(kernel);
    free(kernel);
}

static Fault RUNTIME_CALL create(const CustomOp *op, const void *table, const NodeInfo *info,
                                 void **kernel)
{
    (void)table;
    Node *node = calloc(1, sizeof *node);
    if (!node)
        return runtime.CreateStatus(FAULT_FAIL, "out of memory");
    operator_of(op)->describe(node, info);
    Fault fault = open_node_device(node, info);
    if (fault)
        destroy(node);
    *kernel = fault ? NULL : node;
    return fault;
}

static Fault RUNTIME_CALL compute(void *kernel, Context *context)
{
    return run_node(kernel, context);
}

static Fault create_domain(const AnyFunction *table, Domain **domain)
{
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define TAKE_FUNCTION(place, result, name, parameters) \
    runtime.name = (result(RUNTIME_CALL *) parameters)table[place];
    // NOLINTEND(bugprone-macro-parentheses)
    RUNTIME_FUNCTIONS(TAKE_FUNCTION)
    Domain *created;
    PASS_ON(runtime.CreateCustomOpDomain("ai.tamis", &created));
    Fault fault = NULL;
    for (int i = 0; i < COUNT_OF(ops) && !fault; i++) {
        ops[i] = (CustomOp){RUNTIME_VERSION,
                            .name = name,
                            .provider = provider,
                            .input_type = input_type,
                            .input_count = input_count,
                            .output_type = output_type,
                            .output_count = output_count,
                            .destroy = destroy,
                            .input_is_optional = input_is_optional,
                            .output_is_optional = output_is_optional,
                            .input_memory = input_memory,
                            .create = create,
                            .compute = compute};
        fault = runtime.CustomOpDomain_Add(created, &ops[i]);
    }
    if (fault)
        runtime.ReleaseCustomOpDomain(created);
    *domain = fault ? NULL : created;
    return fault;
}

EXPORTED Fault RUNTIME_CALL RegisterCustomOps(SessionOptions *options, const RuntimeBase *base);

// Sessions use the domain but do not own it, so one serves them all and stays.
Fault RUNTIME_CALL RegisterCustomOps(SessionOptions *options, const RuntimeBase *base)
{
    static Mutex lock = UNLOCKED_MUTEX;
    static Domain *domain;
    const AnyFunction *table = base->get_table(RUNTIME_VERSION);
    if (!table) {
        Fault(RUNTIME_CALL * refuse)(int, const char *) =
            (Fault(RUNTIME_CALL *)(int, const char *))base->get_table(1)[0];
        return refuse(FAULT_FAIL, "tamis needs ONNX Runtime 1.17 or later");
    }
    tms_mutex_lock(&lock);
    Fault fault = domain ? NULL : create_domain(table, &domain);
    tms_mutex_unlock(&lock);
    return fault ? fault : runtime.AddCustomOpDomain(options, domain);
}
