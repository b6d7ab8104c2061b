// The bytes of a view, as the few copies of rows that move them.
#ifndef TMS_CORE_PATTERN_H
#define TMS_CORE_PATTERN_H

#include "api/core/marks.h"
#include "backends/backend.h"

// Its strides are in bytes: in the buffer, and in the host's memory.
typedef struct {
    size_t size, stride, host_stride;
} PatternAxis;

// The same rows at each point of some outer axes.
typedef struct {
    Range span;
    Rows rows;
    int rank;
    PatternAxis outer[TAMIS_MAX_RANK];
} Pattern;

Pattern tms_pattern_of_range(Range span);

// The layouts are in normal form, and differ at most in their strides.
Pattern tms_pattern_of_view(Range span, const tamis_layout *view, const tamis_layout *on_host);

// How many copies it takes, and one of them, which starts at `host_offset` in the host's memory.
size_t tms_pattern_count(const Pattern *pattern);
Rows tms_pattern_rows(const Pattern *pattern, size_t index, size_t *host_offset);

#endif
