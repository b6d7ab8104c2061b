// Checking, measuring and printing layouts.
#ifndef TMS_BASE_LAYOUT_H
#define TMS_BASE_LAYOUT_H

#include <stdbool.h>
#include <tamis/tamis.h>

// Bounds every size, span and attribute, so that sums and byte counts of them fit in 64 bits.
#define MAX_EXTENT (INT64_C(1) << 56)

// Checks a caller's layout and gives its normal form, which the functions below expect: strides
// are always filled in, and are 0 where they cannot matter.
tamis_status tms_layout_import(tamis_layout *normal, const tamis_layout *layout, const char *name);

int64_t tms_layout_elements(const tamis_layout *layout);
int64_t tms_layout_span_bytes(const tamis_layout *layout);

// The same layout without strides, as callers are given it.
tamis_layout tms_layout_dense(const tamis_layout *layout);

// TAMIS_INVALID, with both layouts in the message, unless the caller's layout equals `wanted`.
tamis_status tms_layout_expect(const tamis_layout *given, const tamis_layout *wanted,
                               const char *name);

// Returned by value, so that it can be an argument of a message.
typedef struct {
    char text[200];
} ListText;

ListText tms_list_text(const int64_t *values, int64_t count);

#define SHAPE_TEXT(layout) tms_list_text((layout)->shape, (layout)->rank).text

#endif
