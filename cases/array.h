// Dense host arrays that own their data. Free one with array_free.
#ifndef CASES_ARRAY_H
#define CASES_ARRAY_H

#include "cases/io/failure.h"
#include "host_ref/elements.h"

// The data is zeroed.
bool array_create(tamis_array *array, const tamis_layout *layout, Failure *failure);
void array_free(tamis_array *array);

int64_t element_count(const tamis_layout *layout);
size_t array_bytes(const tamis_array *array);

static inline void *nth_element(const tamis_array *array, int64_t position)
{
    return (char *)array->data + (size_t)position * tamis_dtype_size(array->layout.dtype);
}

static inline double nth_number(const tamis_array *array, int64_t position)
{
    return load_number(array->layout.dtype, nth_element(array, position));
}

// Returned by value, so that they can be arguments of a message.
typedef struct {
    char text[200];
} ShortText;

ShortText list_text(const int64_t *values, int count); // [2, 3]
ShortText layout_text(const tamis_layout *layout);     // f32 [2, 3]
ShortText dtypes_text(uint32_t dtypes);                // f32 f16, for those two bits
ShortText element_text(const tamis_array *array,
                       int64_t position); // as short as reads back exactly
ShortText position_text(const tamis_layout *layout, int64_t position);

#endif
