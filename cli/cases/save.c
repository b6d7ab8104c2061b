#include "cli/cases/save.h"

#include "cli/cases/files.h"
#include "cli/cases/npy.h"

#include <stdlib.h>

enum { MOST_INLINE = 512 };

// NULL if reading the elements back would not give the same bits, as for a NaN with a payload.
static json_t *inline_tensor(const tamis_array *array)
{
    tamis_dtype dtype = array->layout.dtype;
    json_t *data = json_array();
    for (int64_t i = 0; i < element_count(&array->layout); i++) {
        double number = nth_number(array, i), again;
        store_number(dtype, &again,
                     isnan(number)     ? copysign(NAN, number)
                     : is_float(dtype) ? number
                                       : 0);
        if (i == MOST_INLINE || (is_float(dtype) && memcmp(&again, nth_element(array, i),
                                                           tamis_dtype_size(dtype)) != 0)) {
            json_decref(data);
            return NULL;
        }
        json_array_append_new(data, is_float(dtype)
                                        ? number_as_json(number)
                                        : json_integer(load_integer(dtype, nth_element(array, i))));
    }
    return json_pack("{ss, so, so}", "dtype", tamis_dtype_name(dtype), "shape",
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
                  "attrs", attributes_as_json(op_syntax_named(op), &c->desc), "inputs", inputs);
    char *path = format_text("%s/%s.json", folder, c->name), *text = json_dumps(json, 0);
    saved = saved && file_set_add(&files, path, text, strlen(text), "\n", 1, failure) &&
            file_set_commit(&files, failure);
    file_set_free(&files);
    free(path);
    free(text);
    json_decref(json);
    return saved;
}
