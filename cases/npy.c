#include "cases/npy.h"

#include "cases/io/paths.h"
#include "cases/io/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";
static const char *const type_codes[] = {
    [TAMIS_F32] = "f4",  [TAMIS_F16] = "f2", [TAMIS_BF16] = "V2", [TAMIS_F64] = "f8",
    [TAMIS_I8] = "i1",   [TAMIS_U8] = "u1",  [TAMIS_I32] = "i4",  [TAMIS_U32] = "u4",
    [TAMIS_I64] = "i8",  [TAMIS_I16] = "i2", [TAMIS_U16] = "u2",  [TAMIS_U64] = "u8",
    [TAMIS_BOOL] = "b1",
};

enum { MAGIC_SIZE = sizeof magic - 1, MAX_HEADER_SIZE = 1 << 16 };

typedef struct {
    tamis_layout layout;
    bool big_endian, fortran_order;
    int extra_spaces;
} Header;

// The extra spaces are 1 for padding, plus for an output twice a number from 1 to NAME_CODES that
// its name gives. So a file that its owner has renamed is an output no longer. The outputs
// have codes that all differ.
enum { NAME_CODES = 41 };

static int name_code(const char *path)
{
    int code = 0;
    for (const char *letter = file_name_of(path); *letter; letter++)
        code = (6 * code + (unsigned char)*letter) % NAME_CODES;
    return 1 + code;
}

static NpyMarks marks_of(const Header *header, const char *path)
{
    return (NpyMarks){.is_padded = header->extra_spaces % 2 == 1,
                      .is_output = header->extra_spaces / 2 == name_code(path)};
}

// NumPy ends its header with "), }".
static int count_extra_spaces(const char *dictionary)
{
    const char *end = strstr(dictionary, "), ");
    size_t spaces = end ? strspn(end + 3, " ") : 0;
    return end && end[3 + spaces] == '}' ? (int)spaces : 0;
}

// The header is a Python dictionary. This gives the text of a key's value, or "".
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, Header *header, Failure *failure)
{
    if (text[0] != '\'' && text[0] != '"')
        return REJECT(failure, "its header has no plain type; records are not supported");
    text++;
    size_t length = strcspn(text, "'\"");
    header->big_endian = text[0] == '>';
    size_t order = strspn(text, "<>|=");
    for (tamis_dtype dtype = 1; dtype < COUNT_OF(type_codes); dtype++) {
        if (length == order + 2 && strncmp(text + order, type_codes[dtype], 2) == 0) {
            header->layout.dtype = dtype;
            return true;
        }
    }
    if (text[order] == 'O')
        return REJECT(failure, "it holds pickled Python objects, not numbers");
    return REJECT(failure,
                  "its type is %.*s, but must be a boolean, an integer or a float of up to 64 "
                  "bits, or V2 for bf16",
                  (int)length, text);
}

static bool parse_shape(const char *text, tamis_layout *layout, Failure *failure)
{
    if (*text++ != '(')
        return REJECT(failure, "its header has no shape");
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (layout->rank == TAMIS_MAX_RANK)
            return REJECT(failure, "it has more than %d axes", TAMIS_MAX_RANK);
        char *end;
        layout->shape[layout->rank++] = strtoll(text, &end, 10);
        if (end == text)
            return REJECT(failure, "the shape in its header is not a list of sizes");
        text = end;
    }
    return true;
}

static bool read_header(FILE *file, Header *header, Failure *failure)
{
    unsigned char start[MAGIC_SIZE + 2], size_bytes[4] = {0};
    if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, magic, MAGIC_SIZE) != 0)
        return ferror(file) ? REJECT(failure, "%s", strerror(errno))
                            : REJECT(failure, "it is not a .npy file (numpy.save writes those)");
    int version = start[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return REJECT(failure, "it has .npy version %d, but only 1 to 3 exist", version);
    bool complete = fread(size_bytes, version == 1 ? 2 : 4, 1, file) == 1;
    size_t size = size_bytes[0] | (size_t)size_bytes[1] << 8;
    if (size_bytes[2] || size_bytes[3])
        return REJECT(failure, "its header is longer than %d bytes", MAX_HEADER_SIZE);

    char *text = allocate(size);
    bool parsed = complete && fread(text, 1, size, file) == size
                      ? parse_type(value_of(text, "descr"), header, failure) &&
                            parse_shape(value_of(text, "shape"), &header->layout, failure)
                      : REJECT(failure, "it ends within its header");
    header->fortran_order = value_of(text, "fortran_order")[0] == 'T';
    header->extra_spaces = count_extra_spaces(text);
    free(text);
    return parsed;
}

static void swap_bytes(const tamis_array *array)
{
    size_t size = tamis_dtype_size(array->layout.dtype);
    for (int64_t i = 0, count = element_count(&array->layout); i < count; i++) {
        unsigned char *low = nth_element(array, i), *high = low + size - 1;
        for (; low < high; low++, high--) {
            unsigned char byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

static bool to_row_major(tamis_array *array, Failure *failure)
{
    tamis_array columns = *array, rows;
    for (int64_t axis = 0, stride = 1; axis < columns.layout.rank; axis++) {
        columns.layout.strides[axis] = stride;
        stride *= columns.layout.shape[axis];
    }
    if (!array_create(&rows, &array->layout, failure))
        return false;
    Point point = {{0}};
    for (int64_t i = 0, count = element_count(&rows.layout); i < count; i++) {
        memcpy(nth_element(&rows, i), element_at(&columns, &point),
               tamis_dtype_size(rows.layout.dtype));
        next_point(&point, &rows.layout);
    }
    array_free(array);
    *array = rows;
    return true;
}

static bool read_array(FILE *file, const char *path, Header *header, tamis_array *array,
                       Failure *failure)
{
    uint64_t bytes;
    if (!read_header(file, header, failure) ||
        !succeeded(tamis_layout_bytes(&header->layout, &bytes), failure))
        return false;
    // Checked first, so that a damaged header cannot make us allocate what it claims.
    uv_stat_t found;
    examine(path, &found);
    bool too_short = is_of_type(&found, S_IFREG) && found.st_size - (uint64_t)ftell(file) < bytes;
    if (!too_short && !array_create(array, &header->layout, failure))
        return false;
    if (too_short || fread(array->data, 1, (size_t)bytes, file) != bytes)
        return REJECT(failure, "it is truncated: %s needs %" PRIu64 " bytes of data",
                      layout_text(&header->layout).text, bytes);
    if (header->big_endian)
        swap_bytes(array);
    return !header->fortran_order || to_row_major(array, failure);
}

bool npy_read_marked(const char *path, tamis_array *array, NpyMarks *marks, Failure *failure)
{
    Header header = {0};
    *array = (tamis_array){0};
    FILE *file = fopen(path, "rb");
    bool read = file ? read_array(file, path, &header, array, failure)
                     : REJECT(failure, "%s", strerror(errno));
    if (file)
        fclose(file);
    if (!read) {
        array_free(array);
        set_failure(failure, failure->status, "cannot read %s: %s", path, failure->text);
    }
    *marks = marks_of(&header, path);
    return read;
}

bool npy_read(const char *path, tamis_array *array, Failure *failure)
{
    return npy_read_marked(path, array, &(NpyMarks){0}, failure);
}

bool npy_is_output(const char *path)
{
    bool is_plain = FILE_CALL(lstat, path) == 0 && is_of_type(&file_request.statbuf, S_IFREG);
    FILE *file = is_plain ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    Header header = {0};
    bool is_read = read_header(file, &header, &(Failure){0});
    fclose(file);
    return is_read && marks_of(&header, path).is_output;
}

bool npy_add(FileSet *files, const char *path, const tamis_array *array, NpyMarks marks,
             Failure *failure)
{
    enum { PREFIX_SIZE = MAGIC_SIZE + 4, ALIGNMENT = 64 };
    const tamis_layout *layout = &array->layout;
    const ShortText shape = list_text(layout->shape, layout->rank);
    bool has_order = tamis_dtype_size(layout->dtype) > 1 && layout->dtype != TAMIS_BF16;
    int extra_spaces = marks.is_padded + (marks.is_output ? 2 * name_code(path) : 0);
    char header[7 * ALIGNMENT];
    int used =
        snprintf(header, sizeof header,
                 "%s....{'descr': '%c%s', 'fortran_order': False, 'shape': (%.*s%s), %*s}", magic,
                 has_order ? '<' : '|', type_codes[layout->dtype], (int)strlen(shape.text) - 2,
                 shape.text + 1, layout->rank == 1 ? "," : "", extra_spaces, "");
    int size = (used + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    memset(header + used, ' ', (size_t)(size - used));
    header[size - 1] = '\n';
    const unsigned char version_and_size[] = {1, 0, (unsigned char)(size - PREFIX_SIZE),
                                              (unsigned char)((size - PREFIX_SIZE) >> 8)};
    memcpy(header + MAGIC_SIZE, version_and_size, sizeof version_and_size);
    return file_set_add(files, path, header, (size_t)size, array->data, array_bytes(array),
                        failure);
}

bool npy_write(const char *path, const tamis_array *array, Failure *failure)
{
    FileSet files = {0};
    bool written =
        npy_add(&files, path, array, (NpyMarks){0}, failure) && file_set_commit(&files, failure);
    file_set_free(&files);
    return written;
}
