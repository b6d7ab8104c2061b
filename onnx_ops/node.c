// Between ONNX Runtime's values, attributes and threads, and ours.
#include "onnx_ops/node.h"

#include "api/base/count_of.h"
#include "api/base/platform.h"

#include <string.h>

enum { LONGEST_TEXT = 256, MOST_SHARED_DEVICES = 16 };

Runtime runtime;

Fault fault_of(tamis_status status)
{
    bool is_callers = status == TAMIS_INVALID || status == TAMIS_INDEX;
    return status == TAMIS_OK
               ? NULL
               : runtime.CreateStatus(is_callers ? FAULT_INVALID_ARGUMENT : FAULT_FAIL,
                                      tamis_last_error());
}

static bool is_given(Fault fault)
{
    if (fault)
        runtime.ReleaseStatus(fault);
    return !fault;
}

int64_t integer_attribute(const NodeInfo *info, const char *name, int64_t usual)
{
    int64_t value;
    return is_given(runtime.KernelInfoGetAttribute_int64(info, name, &value)) ? value : usual;
}

float float_attribute(const NodeInfo *info, const char *name, float usual)
{
    float value;
    return is_given(runtime.KernelInfoGetAttribute_float(info, name, &value)) ? value : usual;
}

tamis_list list_attribute(const NodeInfo *info, const char *name)
{
    tamis_list list = {0};
    size_t count = TAMIS_MAX_RANK;
    if (is_given(runtime.KernelInfoGetAttributeArray_int64(info, name, list.at, &count)))
        list.count = (int64_t)count;
    return list;
}

bool attribute_is(const NodeInfo *info, const char *name, const char *text)
{
    char given[LONGEST_TEXT];
    return is_given(
               runtime.KernelInfoGetAttribute_string(info, name, given, &(size_t){sizeof given})) &&
           strcmp(given, text) == 0;
}

// The library asks for threads only from within a call, on the thread that made it.
static TMS_THREAD_LOCAL Context *running;

static void on_session_threads(void *user, tamis_task task, void *context, size_t count)
{
    (void)user;
    // It fails only for want of a task.
    is_given(runtime.KernelContext_ParallelFor(running, task, count, 0, context));
}

// A driver is slow to start and to build kernels, so those devices stay open for all sessions.
static tamis_status share_device(const tamis_device_desc *desc, Node *node)
{
    static Mutex lock = UNLOCKED_MUTEX;
    static struct {
        char selector[LONGEST_TEXT];
        tamis_device *device;
    } shared[MOST_SHARED_DEVICES];
    tms_mutex_lock(&lock);
    int slot = 0;
    while (slot < MOST_SHARED_DEVICES && shared[slot].device &&
           strcmp(shared[slot].selector, desc->selector) != 0)
        slot++;
    node->owns_device = slot == MOST_SHARED_DEVICES;
    tamis_device **device = node->owns_device ? &node->device : &shared[slot].device;
    tamis_status status = *device ? TAMIS_OK : tamis_device_open(desc, device);
    if (!node->owns_device)
        memcpy(shared[slot].selector, desc->selector, LONGEST_TEXT);
    node->device = *device;
    tms_mutex_unlock(&lock);
    return status;
}

// On the cpu device each node has its own, so that none pushes another's plans out.
Fault open_node_device(Node *node, const NodeInfo *info)
{
    char selector[LONGEST_TEXT] = "cpu";
    size_t size;
    if (is_given(runtime.KernelInfoGetAttribute_string(info, "device", NULL, &size)))
        PASS_ON(runtime.KernelInfoGetAttribute_string(info, "device", selector,
                                                      &(size_t){sizeof selector}));
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .selector = selector, .parallel_for = on_session_threads);
    if (strncmp(selector, "cpu", 3) != 0)
        return fault_of(share_device(&desc, node));
    node->owns_device = true;
    return fault_of(tamis_device_open(&desc, &node->device));
}

void close_node_device(Node *node)
{
    if (node->owns_device)
        tamis_device_close(node->device);
}

static Fault read_layout(const ValueInfo *info, tamis_layout *layout)
{
    // By ONNX's numbers for them.
    static const tamis_dtype dtypes[] = {TAMIS_NONE, TAMIS_F32, TAMIS_U8,  TAMIS_I8,   TAMIS_U16,
                                         TAMIS_I16,  TAMIS_I32, TAMIS_I64, TAMIS_NONE, TAMIS_BOOL,
                                         TAMIS_F16,  TAMIS_F64, TAMIS_U32, TAMIS_U64,  TAMIS_NONE,
                                         TAMIS_NONE, TAMIS_BF16};
    int type;
    size_t rank;
    PASS_ON(runtime.GetTensorElementType(info, &type));
    PASS_ON(runtime.GetDimensionsCount(info, &rank));
    if (type >= COUNT_OF(dtypes) || dtypes[type] == TAMIS_NONE || rank > TAMIS_MAX_RANK)
        return runtime.CreateStatus(FAULT_INVALID_ARGUMENT,
                                    "tamis takes real numbers and booleans, on at most 8 axes");
    *layout = (tamis_layout){dtypes[type], (int32_t)rank};
    return runtime.GetDimensions(info, layout->shape, rank);
}

static Fault read_input(const Context *context, size_t index, tamis_array *array)
{
    const Value *value;
    ValueInfo *info;
    PASS_ON(runtime.KernelContext_GetInput(context, index, &value));
    if (!value)
        return NULL;
    PASS_ON(runtime.GetTensorTypeAndShape(value, &info));
    Fault fault = read_layout(info, &array->layout);
    runtime.ReleaseTensorTypeAndShapeInfo(info);
    return fault ? fault : runtime.GetTensorMutableData(value, &array->data);
}

Fault run_node(const Node *node, Context *context)
{
    tamis_array inputs[MOST_NODE_INPUTS] = {0};
    size_t count;
    PASS_ON(runtime.KernelContext_GetInputCount(context, &count));
    for (size_t i = 0; i < count && i < MOST_NODE_INPUTS; i++)
        PASS_ON(read_input(context, i, &inputs[i]));
    running = context;
    return node->run(node, context, inputs);
}

Fault make_output(Context *context, size_t index, tamis_array *array)
{
    Value *value;
    PASS_ON(runtime.KernelContext_GetOutput(context, index, array->layout.shape,
                                            (size_t)array->layout.rank, &value));
    if (!value)
        *array = (tamis_array){0};
    return value ? runtime.GetTensorMutableData(value, &array->data) : NULL;
}

Fault read_scalar(const tamis_array *input, const char *name, void *value, size_t size)
{
    uint64_t bytes = 0;
    if (input->layout.dtype == TAMIS_NONE)
        return NULL;
    if (tamis_layout_bytes(&input->layout, &bytes) == TAMIS_OK && bytes == size) {
        memcpy(value, input->data, size);
        return NULL;
    }
    char message[LONGEST_TEXT];
    snprintf(message, sizeof message, "%s must have one element", name);
    return runtime.CreateStatus(FAULT_INVALID_ARGUMENT, message);
}
