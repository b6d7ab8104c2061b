#include "cases/save.h"

#include "cases/io/files.h"
#include "cases/npy.h"

#include <stdlib.h>

enum { MOST_INLINE = 512 };

// NULL if reading it back would not give the same bits, as for a NaN with a payload.
static json_t *element_as_json(const tamis_array *array, int64_t position)
{
    tamis_dtype dtype = array->layout.dtype;
    const void *element = nth_element(array, position);
    double number = load_number(dtype, element), again;
    if (!is_float(dtype))
        return dtype == TAMIS_I64 || number < fmin(end_of_integers(dtype), 0x1p63)
                   ? json_integer(load_integer(dtype, element))
                   : NULL;
    store_number(dtype, &again, isnan(number) ? copysign(NAN, number) : number);
    return memcmp(&again, element, tamis_dtype_size(dtype)) == 0 ? number_as_json(number) : NULL;
}

// NULL if it is too long, or JSON cannot hold it.
static json_t *inline_tensor(const tamis_array *array)
{
    json_t *data = json_array();
    for (int64_t i = 0; i < element_count(&array->layout); i++) {
        if (i == MOST_INLINE || json_array_append_new(data, element_as_json(array, i)) != 0) {
            json_decref(data);
            return NULL;
        }
    }
    return json_pack("{ss, so, so}", "dtype", tamis_dtype_name(array->layout.dtype), "shape",
                     list_as_json(array->layout.shape, array->layout.rank), "data", data);
}

static json_t *save_input(const Case *c, size_t index, const char *folder, FileSet *files,
                          Failure *failure)
{
    const Input *input = &c->inputs[index];
    const tamis_layout *view = &input->view;
    tamis_array data = input->data;
    if (view->flags) {
        uint64_t bytes = 0;
        tamis_layout_bytes(view, &bytes);
        data.layout = (tamis_layout)TAMIS_LAYOUT(
            view->dtype, input->offset + (int64_t)(bytes / tamis_dtype_size(view->dtype)));
    }
    json_t *tensor = inline_tensor(&data);
    if (!tensor) {
        char *path =
            format_text("%s/%s.%s.npy", folder, c->name, tamis_op_input_name(c->op, index));
        tensor = npy_add(files, path, &data, (NpyMarks){0}, failure)
                     ? json_pack("{ss}", "file", path + strlen(folder) + 1)
                     : NULL;
        free(path);
    }
    if (tensor && view->flags)
        json_object_set_new(tensor, "view",
                            json_pack("{sI, so, so}", "offset", (json_int_t)input->offset, "shape",
                                      list_as_json(view->shape, view->rank), "strides",
                                      list_as_json(view->strides, view->rank)));
    return tensor;
}

bool case_save(const Case *c, const char *folder, const char *note, Failure *failure)
{
    FileSet files = {0};
    json_t *inputs = json_object();
    bool saved = make_folders(folder, failure);
    for (size_t i = 0; i < MAX_CASE_TENSORS && saved; i++) {
        if (c->inputs[i].data.data)
            saved = json_object_set_new(inputs, tamis_op_input_name(c->op, i),
                                        save_input(c, i, folder, &files, failure)) == 0;
    }
    const char *op = tamis_op_name(c->op);
    json_t *json =
        json_pack("{ss, ss, so, so, so}", "name", c->name, "op", op, "source", text_as_json(note),
                  "attrs", attributes_as_json(c->op, &c->desc), "inputs", inputs);
    char *path = format_text("%s/%s.json", folder, c->name), *text = json_dumps(json, 0);
    saved = saved && file_set_add(&files, path, text, strlen(text), "\n", 1, failure) &&
            file_set_commit(&files, failure);
    file_set_free(&files);
    free(path);
    free(text);
    json_decref(json);
    return saved;
}
