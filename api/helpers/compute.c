// One call on host arrays, built on plans and streams.
#include "api/helpers/arrays.h"

#include "api/base/error.h"
#include "api/base/launch.h"
#include "api/base/layout.h"
#include "api/base/numbers.h"

typedef struct {
    tamis_plan *plan;
    tamis_stream *stream;
    tamis_tensor inputs[MAX_TENSORS], outputs[MAX_TENSORS];
} Call;

static bool is_given(const tamis_array *arrays, size_t count, size_t i)
{
    return i < count && arrays[i].layout.dtype != TAMIS_NONE;
}

static tamis_status require_data(const tamis_array *array, const char *name)
{
    if (!array->data && tms_layout_elements(&array->layout) > 0)
        return INVALID("%s has no data", name);
    return TAMIS_OK;
}

tamis_status tms_check_outputs(tamis_op op, const tamis_array *outputs, size_t count)
{
    uint64_t bytes[MAX_TENSORS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_given(outputs, count, i))
            continue;
        TRY(tamis_layout_bytes(&outputs[i].layout, &bytes[i]));
        TRY(require_data(&outputs[i], tamis_op_output_name(op, i)));
        for (size_t other = 0; other < i; other++) {
            if (ranges_overlap((uintptr_t)outputs[i].data, bytes[i], (uintptr_t)outputs[other].data,
                               bytes[other]))
                return INVALID("output %s overlaps %s", tamis_op_output_name(op, i),
                               tamis_op_output_name(op, other));
        }
    }
    return TAMIS_OK;
}

tamis_status tms_upload_with_gaps(const tamis_tensor *tensor, tamis_stream *stream,
                                  const void *data)
{
    uint64_t bytes;
    TRY(tamis_layout_bytes(&tensor->layout, &bytes));
    return tamis_buffer_write(tensor->buffer, stream, 0, data, (size_t)bytes);
}

static tamis_status check_arrays(tamis_op op, const tamis_layout *produced,
                                 const tamis_array *inputs, size_t input_count,
                                 const tamis_array *outputs, size_t output_count)
{
    for (size_t i = 0; i < MAX_TENSORS; i++) {
        if (is_given(inputs, input_count, i))
            TRY(require_data(&inputs[i], tamis_op_input_name(op, i)));
        if (!is_given(outputs, output_count, i))
            continue;
        const char *name = tamis_op_output_name(op, i);
        if (produced[i].dtype == TAMIS_NONE)
            return INVALID("%s is given, but this description does not produce it",
                           name ? name : "a surplus output");
        tamis_layout wanted;
        TRY(tms_layout_import(&wanted, &produced[i], name));
        TRY(tms_layout_expect(&outputs[i].layout, &wanted, name));
    }
    return tms_check_outputs(op, outputs, output_count);
}

static tamis_status run_call(Call *call, tamis_device *device, const tamis_array *inputs,
                             size_t input_count, const tamis_array *outputs, size_t output_count)
{
    const tamis_plan_info *info = tamis_plan_get_info(call->plan);
    TRY(tamis_stream_create(device, &call->stream));
    for (size_t i = 0; i < MAX_TENSORS; i++) {
        if (is_given(inputs, input_count, i)) {
            TRY(tamis_tensor_allocate(device, &inputs[i].layout, &call->inputs[i]));
            TRY(tms_upload_with_gaps(&call->inputs[i], call->stream, inputs[i].data));
        }
        if (i < info->output_count && info->outputs[i].dtype != TAMIS_NONE)
            TRY(tamis_tensor_allocate(device, &info->outputs[i], &call->outputs[i]));
    }
    tamis_status status = tamis_plan_run_and_wait(call->plan, call->stream, call->inputs,
                                                  MAX_TENSORS, call->outputs, MAX_TENSORS);
    for (size_t i = 0; i < MAX_TENSORS && has_outputs(status); i++) {
        if (is_given(outputs, output_count, i))
            status = later_failure(
                status, tamis_tensor_download(&call->outputs[i], call->stream, outputs[i].data));
    }
    return status;
}

tamis_status tamis_compute(tamis_device *device, tamis_op op, const void *desc,
                           const tamis_array *inputs, size_t input_count,
                           const tamis_array *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(inputs);
    REQUIRE_ARGUMENT(outputs);
    if (input_count > MAX_TENSORS || output_count > MAX_TENSORS)
        return INVALID("no operation has %zu inputs and %zu outputs", input_count, output_count);
    tamis_layout layouts[MAX_TENSORS], produced[MAX_TENSORS];
    for (size_t i = 0; i < input_count; i++)
        layouts[i] = inputs[i].layout;
    TRY(tamis_infer(op, desc, layouts, input_count, produced, MAX_TENSORS));
    TRY(tms_blame(tamis_op_name(op),
                  check_arrays(op, produced, inputs, input_count, outputs, output_count)));

    Call call = {0};
    const tamis_plan_desc plan = TAMIS_DESC(tamis_plan_desc, op, desc, layouts, input_count, NULL);
    TRY(tamis_plan_create(device, &plan, &call.plan));
    tamis_status status = run_call(&call, device, inputs, input_count, outputs, output_count);
    tamis_stream_destroy(call.stream);
    tamis_plan_destroy(call.plan);
    for (size_t i = 0; i < MAX_TENSORS; i++) {
        tamis_buffer_destroy(call.inputs[i].buffer);
        tamis_buffer_destroy(call.outputs[i].buffer);
    }
    return status;
}
