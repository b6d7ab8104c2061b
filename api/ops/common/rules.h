// Rules that several operations share. Each names the field, its value and the rule if it fails.
#ifndef TMS_OPS_COMMON_RULES_H
#define TMS_OPS_COMMON_RULES_H

#include "api/base/error.h"
#include "api/base/layout.h"

#define TYPE_BIT(dtype) (1u << (dtype))
#define FLOAT_TYPES \
    (TYPE_BIT(TAMIS_F32) | TYPE_BIT(TAMIS_F16) | TYPE_BIT(TAMIS_BF16) | TYPE_BIT(TAMIS_F64))
#define NARROW_FLOAT_TYPES (FLOAT_TYPES & ~TYPE_BIT(TAMIS_F64))
#define FULL_TYPES (TYPE_BIT(TAMIS_F32) | TYPE_BIT(TAMIS_F64))
#define INDEX_TYPES (TYPE_BIT(TAMIS_I32) | TYPE_BIT(TAMIS_I64))
#define UNSIGNED_TYPES                                                                      \
    (TYPE_BIT(TAMIS_U8) | TYPE_BIT(TAMIS_U16) | TYPE_BIT(TAMIS_U32) | TYPE_BIT(TAMIS_U64) | \
     TYPE_BIT(TAMIS_BOOL))
#define ALL_TYPES \
    (FLOAT_TYPES | INDEX_TYPES | UNSIGNED_TYPES | TYPE_BIT(TAMIS_I8) | TYPE_BIT(TAMIS_I16))
#define COUNT_TYPE TYPE_BIT(TAMIS_I32)

static inline bool is_among(tamis_dtype dtype, unsigned types)
{
    return (TYPE_BIT(dtype) & types) != 0;
}

tamis_status tms_require_type(const char *name, tamis_dtype dtype, unsigned allowed);
tamis_status tms_require_range(const char *name, int64_t value, int64_t low, int64_t high);

// A list that is absent, or has an entry for each spatial axis.
tamis_status tms_require_sizes(const char *name, const tamis_list *list, int axes, int64_t least);

// Finite and above 0, and not a denormal, which a device may flush.
tamis_status tms_require_positive(const char *name, float value);

// Of an input, whose shape follows from that of the input `source`.
tamis_status tms_require_shape(const char *name, const tamis_layout *layout, const char *source,
                               int rank, const int64_t *shape);

// Counts a negative axis from the end.
tamis_status tms_resolve_axis(int64_t given, const tamis_layout *x, int *axis);

// The type of an index output, which must hold every index up to `highest`.
tamis_status tms_resolve_index_type(tamis_dtype given, int64_t highest, tamis_dtype *dtype);

#endif
