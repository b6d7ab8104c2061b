#include "cases/case_file.h"

#include "cases/npy.h"
#include "cases/io/paths.h"
#include "cases/io/text_files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

bool case_file_open(CaseFile *file, const char *path, Failure *failure)
{
    json_t *root = read_json(path, failure);
    if (!root)
        return false;
    json_t *cases = json_is_array(root) ? root : json_pack("[o]", root);
    *file = (CaseFile){cases, path, json_array_size(cases)};
    return true;
}

void case_file_close(CaseFile *file)
{
    json_decref(file->cases);
}

// For one that Jansson could not hold.
static bool store_huge_integer(tamis_dtype dtype, void *element, const char *digits)
{
    if (dtype != TAMIS_U64 || !isdigit((unsigned char)digits[0]))
        return false;
    errno = 0;
    *(uint64_t *)element = strtoull(digits, NULL, 10);
    return errno == 0;
}

static bool store_element(tamis_dtype dtype, void *element, const json_t *value)
{
    double number = json_is_true(value);
    if (!(dtype == TAMIS_BOOL && json_is_boolean(value)) && !parse_number(value, &number))
        return false;
    if (is_float(dtype)) {
        store_number(dtype, element, number);
        return true;
    }
    if (json_is_string(value))
        return store_huge_integer(dtype, element, json_string_value(value));
    number = nearbyint(number);
    bool fits = number >= lowest_value(dtype) && number < end_of_integers(dtype);
    if (json_is_integer(value))
        store_integer(dtype, element, json_integer_value(value));
    else if (fits)
        store_number(dtype, element, number);
    return fits || (json_is_integer(value) && dtype == TAMIS_I64);
}

static bool read_dtype(const char *name, tamis_dtype *dtype, Failure *failure)
{
    for (*dtype = 1; tamis_dtype_name(*dtype); ++*dtype) {
        if (name && strcmp(name, tamis_dtype_name(*dtype)) == 0)
            return true;
    }
    return REJECT(failure, "dtype is %s, but must be one of %s", name ? name : "missing",
                  dtypes_text(UINT32_MAX).text);
}

static bool read_shape(const json_t *owner, tamis_layout *layout, Failure *failure)
{
    tamis_list shape;
    if (!parse_list(json_object_get(owner, "shape"), &shape))
        return REJECT(failure, "shape must be a list of at most %d integers", TAMIS_MAX_RANK);
    layout->rank = (int32_t)shape.count;
    memcpy(layout->shape, shape.at, sizeof shape.at);
    return true;
}

static bool read_inline_tensor(const json_t *tensor, tamis_array *array, Failure *failure)
{
    const char *dtype = json_string_value(json_object_get(tensor, "dtype"));
    tamis_layout layout = {0};
    uint64_t bytes;
    if (!read_dtype(dtype, &layout.dtype, failure) || !read_shape(tensor, &layout, failure) ||
        !succeeded(tamis_layout_bytes(&layout, &bytes), failure))
        return false;
    const json_t *data = json_object_get(tensor, "data");
    if (!json_is_array(data) || (int64_t)json_array_size(data) != element_count(&layout))
        return REJECT(failure, "data has %zu elements, but %s needs a flat list of %" PRId64,
                      json_array_size(data), layout_text(&layout).text, element_count(&layout));
    if (!array_create(array, &layout, failure))
        return false;
    for (size_t i = 0; i < json_array_size(data); i++) {
        if (!store_element(layout.dtype, nth_element(array, (int64_t)i), json_array_get(data, i)))
            return REJECT(failure, "element %zu of data is not a value of type %s", i, dtype);
    }
    return true;
}

// NULL for a tensor that is written in the case file.
static char *path_of_tensor(const CaseFile *file, const json_t *tensor)
{
    const char *name = json_string_value(json_object_get(tensor, "file"));
    if (!name)
        return NULL;
    int folder_length = is_absolute(name) ? 0 : (int)(file_name_of(file->path) - file->path);
    return format_text("%.*s%s", folder_length, file->path, name);
}

static void protect_tensors(const CaseFile *file, json_t *tensors)
{
    for (void *at = json_object_iter(tensors); at; at = json_object_iter_next(tensors, at)) {
        char *path = path_of_tensor(file, json_object_iter_value(at));
        protect_input(path);
        free(path);
    }
}

void case_file_protect(const CaseFile *file)
{
    protect_input(file->path);
    for (size_t i = 0; i < file->count; i++) {
        protect_tensors(file, json_object_get(json_array_get(file->cases, i), "inputs"));
        protect_tensors(file, json_object_get(json_array_get(file->cases, i), "expect"));
    }
}

static bool read_tensor(const CaseFile *file, const json_t *tensor, tamis_array *array,
                        NpyMarks *marks, Failure *failure)
{
    char *path = path_of_tensor(file, tensor);
    if (!path)
        return read_inline_tensor(tensor, array, failure);
    bool read = npy_read_marked(path, array, marks, failure);
    free(path);
    return read;
}

static bool read_view(const json_t *view, Input *input, Failure *failure)
{
    const json_t *offset = json_object_get(view, "offset");
    tamis_list strides;
    tamis_layout *layout = &input->view;
    if (!read_shape(view, layout, failure))
        return BLAME(failure, "view");
    if (!parse_list(json_object_get(view, "strides"), &strides) || strides.count != layout->rank)
        return REJECT(failure, "view: strides must have an integer for each axis of its shape");
    if (offset && !json_is_integer(offset))
        return REJECT(failure, "view: offset must be an integer");
    memcpy(layout->strides, strides.at, sizeof strides.at);
    layout->flags = TAMIS_LAYOUT_STRIDED;
    input->offset = json_integer_value(offset);

    uint64_t bytes;
    if (!succeeded(tamis_layout_bytes(layout, &bytes), failure))
        return BLAME(failure, "view");
    int64_t span = (int64_t)(bytes / tamis_dtype_size(layout->dtype));
    int64_t available = element_count(&input->data.layout);
    if (span == 0 && input->offset > available)
        input->offset = 0; // an empty view reads nothing, wherever it is
    if (input->offset < 0 || input->offset > available - span)
        return REJECT(failure,
                      "view: %" PRId64 " elements from offset %" PRId64 " are outside the "
                      "%" PRId64 " of its data",
                      span, input->offset, available);
    return true;
}

static int find_name(const char *(*name_at)(tamis_op, size_t), tamis_op op, const char *name)
{
    for (size_t i = 0; name_at(op, i); i++) {
        if (strcmp(name_at(op, i), name) == 0)
            return (int)i;
    }
    return -1;
}

static bool read_inputs(const CaseFile *file, json_t *inputs, Case *c, Failure *failure)
{
    if (!json_is_object(inputs))
        return REJECT(failure, "inputs must be an object");
    for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *tensor = json_object_iter_value(at), *view = json_object_get(tensor, "view");
        int index = find_name(tamis_op_input_name, c->op, name);
        if (index < 0)
            return REJECT(failure, "there is no input \"%s\"", name);
        Input *input = &c->inputs[index];
        NpyMarks marks = {0};
        if (!read_tensor(file, tensor, &input->data, &marks, failure))
            return BLAME(failure, name);
        input->view = input->data.layout;
        input->is_padded = marks.is_padded;
        if (view && !read_view(view, input, failure))
            return BLAME(failure, name);
    }
    case_respect_padding(c);
    return true;
}

// A name becomes a folder, so it must not be able to lead anywhere else.
static bool check_name(const char *name, Failure *failure)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    if (!name)
        return REJECT(failure, "a case must be an object with a name");
    size_t length = strlen(name);
    if (length == 0 || length >= MAX_NAME_SIZE || name[0] == '.' || strspn(name, allowed) != length)
        return REJECT(failure,
                      "the name \"%.300s\" must be 1 to %d letters, digits, '_', '-' or "
                      "'.', and not start with '.'",
                      name, MAX_NAME_SIZE - 1);

    return true;
}

const char *case_file_name(const CaseFile *file, size_t index)
{
    const char *name =
        json_string_value(json_object_get(json_array_get(file->cases, index), "name"));
    Failure failure;
    return check_name(name, &failure) ? name : NULL;
}

tamis_op case_file_op(const CaseFile *file, size_t index)
{
    return op_named(json_string_value(json_object_get(json_array_get(file->cases, index), "op")));
}

static bool read_case(const CaseFile *file, json_t *json, Case *c, Failure *failure)
{
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!check_name(name, failure))
        return false;
    memcpy(c->name, name, strlen(name) + 1);
    const char *op = json_string_value(json_object_get(json, "op"));
    c->op = op_named(op);
    if (!c->op)
        return op ? REJECT(failure, "there is no op \"%s\"", op) : REJECT(failure, "op is missing");
    json_t *inputs = json_object_get(json, "inputs");
    return parse_attributes(c->op, json_object_get(json, "attrs"), inputs, &c->desc, failure) &&
           (read_inputs(file, inputs, c, failure) || BLAME(failure, op));
}

void case_file_read(const CaseFile *file, size_t index, Case *c)
{
    memset(c, 0, sizeof *c);
    read_case(file, json_array_get(file->cases, index), c, &c->malformed);
}

static bool read_expected_outputs(const CaseFile *file, json_t *outputs, Case *c, Failure *failure)
{
    if (json_object_size(outputs) == 0)
        return REJECT(failure, "it must be an object with at least one output");
    for (void *at = json_object_iter(outputs); at; at = json_object_iter_next(outputs, at)) {
        const char *name = json_object_iter_key(at);
        int index = find_name(tamis_op_output_name, c->op, name);
        if (index < 0)
            return REJECT(failure, "there is no output \"%s\"", name);
        if (!read_tensor(file, json_object_iter_value(at), &c->expected.outcome.outputs[index],
                         &(NpyMarks){0}, failure))
            return BLAME(failure, name);
    }
    return true;
}

static bool read_tolerance(const json_t *json, Expectation *expected, Failure *failure)
{
    json_t *tolerance = json_object_get(json, "tolerance");
    expected->has_tolerance = tolerance != NULL;
    return !tolerance ||
           json_unpack(tolerance, "{s?F, s?F !}", "abs", &expected->absolute, "rel",
                       &expected->relative) == 0 ||
           REJECT(failure, "tolerance must be an object with the numbers abs and rel");
}

bool case_file_read_expectation(const CaseFile *file, size_t index, Case *c, Failure *failure)
{
    json_t *json = json_array_get(file->cases, index);
    json_t *outputs = json_object_get(json, "expect"),
           *error = json_object_get(json, "expect_error");
    // Other keys are notes, but a misspelt expectation must not pass for one.
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const json_t *value = json_object_iter_value(at);
        if (strncmp(json_object_iter_key(at), "expect", 6) == 0 && value != outputs &&
            value != error)
            return REJECT(failure, "\"%s\" must be expect or expect_error",
                          json_object_iter_key(at));
    }
    Expectation *expected = &c->expected;
    expected->given = outputs || error;
    if (error) {
        const char *word = json_is_string(error) && !outputs ? json_string_value(error) : "";
        tamis_status status = strcmp(word, "index") == 0 ? TAMIS_INDEX : TAMIS_INVALID;
        expected->outcome.failure.status = status;
        return strcmp(word, tamis_status_name(status)) == 0 ||
               REJECT(failure, "expect_error must be \"invalid\" or \"index\", in place of expect");
    }
    if (c->malformed.status != TAMIS_OK) {
        *failure = c->malformed;
        return false;
    }
    return read_tolerance(json, expected, failure) &&
           (!outputs || read_expected_outputs(file, outputs, c, failure) ||
            BLAME(failure, "expect"));
}
