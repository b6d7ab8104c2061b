#include "tests/support/support.h"

#include "cases/io/files.h"
#include "cases/npy.h"
#include "cases/io/text.h"

#include <stdlib.h>

TestSuite(npy, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static tamis_array array;
static Failure failure;

static bool read_made_file(int version, const char *dictionary, const char *data, size_t data_size)
{
    char header[256] = "\x93NUMPY";
    size_t length = strlen(dictionary), prefix = version == 1 ? 10 : 12;
    header[6] = (char)version;
    header[8] = (char)length;
    memcpy(header + prefix, dictionary, length + 1);
    cr_assert(write_whole_file("made.npy", header, prefix + length, data, data_size, &failure));
    array_free(&array);
    return npy_read("made.npy", &array, &failure);
}

static void expect_refusal(bool read, const char *words)
{
    cr_expect(!read && strstr(failure.text, words) && strstr(failure.text, ".npy"), "%s",
              failure.text);
}

Test(npy, every_type_and_rank_comes_back)
{
    Random random = {1};
    for (tamis_dtype dtype = 1; tamis_dtype_name(dtype); dtype++) {
        const tamis_layout layout = {
            dtype, (dtype - 1) % (TAMIS_MAX_RANK + 1), {2, 1, 3, 1, 2, 1, 2, 0}};
        tamis_array written = random_array(&random, layout, VALUES_ANY_BITS);
        cr_assert(npy_write("é é.npy", &written, &failure) && npy_read("é é.npy", &array, &failure),
                  "%s", failure.text);
        cr_expect(array.layout.dtype == dtype &&
                  has_shape(&array.layout, layout.rank, layout.shape));
        cr_expect_eq(memcmp(array.data, written.data, array_bytes(&written)), 0);
        array_free(&written);
        array_free(&array);
    }
}

Test(npy, an_output_that_is_renamed_to_another_is_no_output)
{
    const tamis_array one = TAMIS_SCALAR((int32_t[]){1}, TAMIS_I32);
    json_t *names = json_object();
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (size_t i = 0; tamis_op_output_name(op, i); i++) {
            char *path = format_text("%s.npy", tamis_op_output_name(op, i));
            json_object_set(names, path, json_true());
            free(path);
        }
    }
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *path = json_object_iter_key(at);
        FileSet files = {0};
        cr_assert(npy_add(&files, path, &one, (NpyMarks){.is_output = true}, &failure) &&
                  file_set_commit(&files, &failure) && npy_is_output(path));
        file_set_free(&files);
        for (void *to = json_object_iter_next(names, at); to;
             to = json_object_iter_next(names, to)) {
            cr_assert_eq(rename(path, json_object_iter_key(to)), 0);
            path = json_object_iter_key(to);
            cr_expect(!npy_is_output(path), "%s passes for %s", json_object_iter_key(at), path);
        }
    }
    json_decref(names);
}

Test(npy, versions_byte_orders_and_axis_orders_read_alike)
{
    for (int version = 1; version <= 3; version++) {
        cr_assert(read_made_file(version,
                                 "{'descr': '>u4', 'fortran_order': False, 'shape': (2,), }\n",
                                 "\0\0\1\2\0\0\0\3", 8),
                  "%s", failure.text);
        EXPECT_ELEMENTS(array.data, uint32_t, 258, 3);
    }
    cr_assert(read_made_file(1, "{'shape': (2L, 3L), 'fortran_order': True, 'descr': '|u1'}",
                             "\1\4\2\5\3\6", 6));
    EXPECT_ELEMENTS(array.data, uint8_t, 1, 2, 3, 4, 5, 6);
    array_free(&array);
}

Test(npy, what_cannot_be_read_says_why)
{
    expect_refusal(npy_read("missing.npy", &array, &failure), "No such file");
    write_text("text.npy", "1, 2, 3, 4, 5, 6\n");
    expect_refusal(npy_read("text.npy", &array, &failure), "not a .npy file");
    expect_refusal(read_made_file(4, "{}", "", 0), "version 4");
    expect_refusal(read_made_file(1, "{'descr': '|O', 'shape': (1,)}", "", 0), "pickled");
    expect_refusal(read_made_file(1, "{'descr': '<c8', 'shape': (1,)}", "", 0), "its type is <c8");
    expect_refusal(read_made_file(1, "{'descr': [('a', '<f4')], 'shape': (1,)}", "", 0), "records");
    expect_refusal(read_made_file(1, "{'descr': '<f4', 'shape': (1,", "", 0),
                   "not a list of sizes");
    expect_refusal(read_made_file(1, "{'descr': '<f4', 'shape': (3,)}", "1234", 4), "truncated");
    expect_refusal(read_made_file(1, "{'descr': '<f4', 'shape': (1000000000000,)}", "", 0),
                   "truncated");
    expect_refusal(read_made_file(1, "{'descr': '<f4', 'shape': (-1,)}", "", 0), "negative");
}
