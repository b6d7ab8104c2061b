// Reading, writing and ordering the elements of an array. It needs only the public header, so the
// tool uses it too.
#ifndef TMS_HOST_REF_ELEMENTS_H
#define TMS_HOST_REF_ELEMENTS_H

#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <tamis/tamis.h>

typedef struct {
    int64_t at[TAMIS_MAX_RANK];
} Point;

// Steps through a shape in row-major order; false after the last point.
static inline bool next_point(Point *point, const tamis_layout *layout)
{
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        if (++point->at[axis] < layout->shape[axis])
            return true;
        point->at[axis] = 0;
    }
    return false;
}

static inline bool is_empty(const tamis_layout *layout)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] == 0)
            return true;
    }
    return false;
}

static inline bool has_shape(const tamis_layout *layout, int rank, const int64_t *shape)
{
    return layout->rank == rank && memcmp(layout->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static inline void *element_at(const tamis_array *array, const Point *point)
{
    int64_t offset = 0;
    for (int axis = 0; axis < array->layout.rank; axis++)
        offset += point->at[axis] * array->layout.strides[axis];
    return (char *)array->data + (size_t)offset * tamis_dtype_size(array->layout.dtype);
}

static inline bool is_float(tamis_dtype dtype)
{
    return dtype == TAMIS_F32 || dtype == TAMIS_F16 || dtype == TAMIS_BF16 || dtype == TAMIS_F64;
}

// f16 and bf16 are both IEEE-style formats of 16 bits; they differ in the bits of the fraction.
static inline int fraction_bits(tamis_dtype dtype)
{
    return dtype == TAMIS_F16 ? 10 : 7;
}

static inline double decode_half(unsigned bits, int fraction_width)
{
    int top_exponent = (1 << (15 - fraction_width)) - 1, bias = top_exponent / 2;
    int exponent = (int)(bits & 0x7fff) >> fraction_width;
    int fraction = (int)bits & ((1 << fraction_width) - 1);
    double magnitude;
    if (exponent == top_exponent)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, 1 - bias - fraction_width);
    else
        magnitude = ldexp(fraction + (1 << fraction_width), exponent - bias - fraction_width);
    return copysign(magnitude, bits & 0x8000 ? -1 : 1);
}

static inline uint16_t encode_half(double value, int fraction_width)
{
    int top_exponent = (1 << (15 - fraction_width)) - 1, bias = top_exponent / 2;
    int sign = signbit(value) ? 0x8000 : 0, infinity = top_exponent << fraction_width;
    if (isnan(value))
        return (uint16_t)(sign | infinity | 1 << (fraction_width - 1));
    double magnitude = fabs(value);
    if (magnitude >= ldexp(1, bias + 1))
        return (uint16_t)(sign | infinity);
    int exponent = magnitude < ldexp(1, 1 - bias) ? 1 - bias : ilogb(magnitude);
    int significand = (int)nearbyint(ldexp(magnitude, fraction_width - exponent));
    // The significand's leading one, or its carry from rounding, adds to the exponent.
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction_width) + significand));
}

// A u64 wraps round.
static inline int64_t load_integer(tamis_dtype dtype, const void *element)
{
    switch (dtype) {
    case TAMIS_I8:
        return *(const int8_t *)element;
    case TAMIS_U8:
    case TAMIS_BOOL:
        return *(const uint8_t *)element;
    case TAMIS_I16:
        return *(const int16_t *)element;
    case TAMIS_U16:
        return *(const uint16_t *)element;
    case TAMIS_I32:
        return *(const int32_t *)element;
    case TAMIS_U32:
        return *(const uint32_t *)element;
    default:
        return *(const int64_t *)element;
    }
}

// An integer as one in the same order.
static inline int64_t integer_rank(tamis_dtype dtype, const void *element)
{
    return load_integer(dtype, element) ^ (dtype == TAMIS_U64 ? INT64_MIN : 0);
}

// Exact for every type but i64 and u64.
static inline double load_number(tamis_dtype dtype, const void *element)
{
    switch (dtype) {
    case TAMIS_F32:
        return *(const float *)element;
    case TAMIS_F64:
        return *(const double *)element;
    case TAMIS_F16:
    case TAMIS_BF16:
        return decode_half(*(const uint16_t *)element, fraction_bits(dtype));
    case TAMIS_U64:
        return (double)*(const uint64_t *)element;
    default:
        return (double)load_integer(dtype, element);
    }
}

static inline void store_integer(tamis_dtype dtype, void *element, int64_t value)
{
    size_t size = tamis_dtype_size(dtype);
    if (size == 8)
        *(int64_t *)element = value;
    else if (size == 4)
        *(uint32_t *)element = (uint32_t)value;
    else if (size == 2)
        *(uint16_t *)element = (uint16_t)value;
    else
        *(uint8_t *)element = (uint8_t)value;
}

static inline bool is_unsigned(tamis_dtype dtype)
{
    return dtype == TAMIS_U8 || dtype == TAMIS_U16 || dtype == TAMIS_U32 || dtype == TAMIS_U64 ||
           dtype == TAMIS_BOOL;
}

// An integer type holds the whole numbers from its lowest value to just below its end.
static inline double end_of_integers(tamis_dtype dtype)
{
    return dtype == TAMIS_BOOL ? 2
                               : ldexp(1, 8 * (int)tamis_dtype_size(dtype) - !is_unsigned(dtype));
}

static inline double lowest_value(tamis_dtype dtype)
{
    return is_float(dtype) ? -(double)INFINITY : is_unsigned(dtype) ? 0 : -end_of_integers(dtype);
}

// Rounds to nearest, and a tie to even. For an integer type the value must fit.
static inline void store_number(tamis_dtype dtype, void *element, double value)
{
    if (dtype == TAMIS_F32)
        *(float *)element = (float)value;
    else if (dtype == TAMIS_F64)
        *(double *)element = value;
    else if (dtype == TAMIS_F16 || dtype == TAMIS_BF16)
        *(uint16_t *)element = encode_half(value, fraction_bits(dtype));
    else if (dtype == TAMIS_U64)
        *(uint64_t *)element = (uint64_t)value;
    else
        store_integer(dtype, element, (int64_t)value);
}

// Below, equal to or above zero as a is to b. Every NaN is above +inf, and NaNs tie.
static inline int compare_numbers(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !isnan(b) - !isnan(a);
    return (a > b) - (a < b);
}

// The same, and exact for every type.
static inline int compare_elements(tamis_dtype dtype, const void *first, const void *second)
{
    if (is_float(dtype))
        return compare_numbers(load_number(dtype, first), load_number(dtype, second));
    int64_t a = integer_rank(dtype, first), b = integer_rank(dtype, second);
    return (a > b) - (a < b);
}

static inline int compare_with_number(tamis_dtype dtype, const void *element, double number)
{
    int order = compare_numbers(load_number(dtype, element), number);
    if (order != 0 || (dtype != TAMIS_I64 && dtype != TAMIS_U64))
        return order;
    if (number >= end_of_integers(dtype))
        return -1;
    uint64_t same;
    store_number(dtype, &same, number);
    return compare_elements(dtype, element, &same);
}

#endif
