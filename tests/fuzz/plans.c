// Validation and planning. Whatever is accepted must plan to launches that stay within their
// buffers and the device's limits, or be unsupported.
//
// Random bytes are seldom valid, so the input picks a drawn case, limits and a variant, and then
// edits the case's description and layouts.
#include "tests/fuzz/fuzz.h"

#include "conformance/suite/suite.h"
#include "tests/support/launches.h"

enum { DRAWS = 256, EDIT_BYTES = 6 };

typedef struct {
    tamis_op op;
    Description desc;
    tamis_layout inputs[MAX_CASE_TENSORS];
} Request;

static Request drawn_request(int number)
{
    static Request drawn[DRAWS];
    int ops = 1;
    while (tamis_op_name(ops + 1))
        ops++;
    if (!drawn[number].op) {
        Case c;
        suite_case(1 + number % ops, number / ops, 0, &c);
        drawn[number] = (Request){c.op, c.desc};
        for (int i = 0; i < MAX_CASE_TENSORS; i++)
            drawn[number].inputs[i] = c.inputs[i].view;
        case_free(&c);
    }
    return drawn[number];
}

// A size that tensors share must change in all of them, or the request is merely invalid.
static void replace_size(Request *request, int64_t old, int64_t size)
{
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        for (int axis = 0; axis < TAMIS_MAX_RANK; axis++) {
            if (request->inputs[i].shape[axis] == old)
                request->inputs[i].shape[axis] = size;
        }
    }
}

static void edit(Request *request, const uint8_t bytes[EDIT_BYTES])
{
    // Near a small multiple of a power of two.
    uint64_t value = ((uint64_t)bytes[3] << bytes[4] % 64) + bytes[5] - 128;
    tamis_layout *layout = &request->inputs[bytes[1] % MAX_CASE_TENSORS];
    char *desc = (char *)&request->desc;
    switch (bytes[0] % 6) {
    case 0: // struct_size stays, as it says how much there is to read
        memcpy(desc + 4 + 4 * (bytes[2] % (sizeof request->desc / 4 - 1)), &value, 4);
        break;
    case 1:
        memcpy(desc + 8 + 8 * (bytes[2] % (sizeof request->desc / 8 - 1)), &value, 8);
        break;
    case 2:
        memcpy((char *)layout + 4 * (bytes[2] % (sizeof *layout / 4)), &value, 4);
        break;
    case 3:
        layout->shape[bytes[2] % TAMIS_MAX_RANK] = (int64_t)value;
        break;
    case 4:
        layout->flags = TAMIS_LAYOUT_STRIDED;
        layout->strides[bytes[2] % TAMIS_MAX_RANK] = (int64_t)value;
        break;
    default:
        replace_size(request, layout->shape[bytes[2] % TAMIS_MAX_RANK], (int64_t)value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Limits *const devices[] = {&floor_limits, &gpu_limits, &cpu_limits, &cramped_limits};
    if (size < 3)
        return 0;
    Request request = drawn_request(data[0]);
    Limits limits = *devices[data[1] % 4];
    limits.has_subgroups = data[1] & 4;
    limits.has_gemv = data[1] & 8;
    limits.group_size = data[1] & 16 ? 1 + (data[1] >> 5) * 9 : limits.group_size;
    for (size_t at = 3; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        edit(&request, data + at);

    Problem problem;
    tamis_status status =
        tms_problem_init(&problem, request.op, &request.desc, request.inputs, MAX_CASE_TENSORS);
    REQUIRE(status == TAMIS_OK || status == TAMIS_INVALID);
    if (status != TAMIS_OK)
        return 0;
    LaunchList list;
    status =
        tms_problem_plan(&problem, &limits, tamis_op_variant_name(request.op, data[2] % 16), &list);
    REQUIRE(status == TAMIS_OK || status == TAMIS_UNSUPPORTED);
    if (status != TAMIS_OK)
        return 0;
    for (int i = 0; i < list.count; i++)
        REQUIRE(is_within_limits(&problem, &list, &list.launches[i], &limits));
    free(list.launches);
    return 0;
}
