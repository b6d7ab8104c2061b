// A node of the domain ai.tamis. It has the name, the attributes and the tensors of ONNX's
// operator.
#ifndef ONNX_OPS_NODE_H
#define ONNX_OPS_NODE_H

#include "api/base/description.h"
#include "onnx_ops/runtime.h"

#include <stdbool.h>

extern Runtime runtime; // filled in before any node is made

enum { MOST_NODE_INPUTS = 5 };

typedef struct Node Node;

// `inputs` has MOST_NODE_INPUTS, of which those that are absent are all zero.
typedef Fault RunNode(const Node *node, Context *context, const tamis_array *inputs);

struct Node {
    tamis_device *device;
    bool owns_device;
    tamis_op op;
    Description desc;
    RunNode *run;
};

#define PASS_ON(call)           \
    do {                        \
        Fault failed_ = (call); \
        if (failed_)            \
            return failed_;     \
    } while (0)

// With the library's latest message, or NULL for TAMIS_OK.
Fault fault_of(tamis_status status);

int64_t integer_attribute(const NodeInfo *info, const char *name, int64_t usual);
float float_attribute(const NodeInfo *info, const char *name, float usual);
tamis_list list_attribute(const NodeInfo *info, const char *name);
bool attribute_is(const NodeInfo *info, const char *name, const char *text);

Fault open_node_device(Node *node, const NodeInfo *info);
void close_node_device(Node *node);
Fault run_node(const Node *node, Context *context);

// Allocates the output for `array->layout`. One that the graph leaves out gets the type TAMIS_NONE.
Fault make_output(Context *context, size_t index, tamis_array *array);

// An input with one element, which leaves `value` as it is if it is absent.
Fault read_scalar(const tamis_array *input, const char *name, void *value, size_t size);

// Each sets the node's op, its description and how it runs.
typedef void DescribeNode(Node *node, const NodeInfo *info);
DescribeNode describe_max_pool, describe_average_pool, describe_top_k, describe_roi_align,
    describe_gather, describe_gather_elements, describe_gather_nd, describe_suppression;

#endif
