#include "api/core/pattern.h"

Pattern tms_pattern_of_range(Range span)
{
    size_t bytes = (size_t)span.size;
    return (Pattern){.span = span,
                     .rows = {.offset = span.offset,
                              .row_bytes = bytes,
                              .rows = 1,
                              .pitch = bytes,
                              .host_pitch = bytes}};
}

static PatternAxis take_axis(Pattern *pattern, int axis)
{
    const PatternAxis taken = pattern->outer[axis];
    pattern->outer[axis] = pattern->outer[--pattern->rank];
    return taken;
}

// With an axis that leaves no gap on either side. False if there is none.
static bool lengthen_rows(Pattern *pattern)
{
    for (int i = 0; i < pattern->rank; i++) {
        const PatternAxis axis = pattern->outer[i];
        if (axis.stride == axis.host_stride && axis.stride <= pattern->rows.row_bytes) {
            pattern->rows.row_bytes += (take_axis(pattern, i).size - 1) * axis.stride;
            return true;
        }
    }
    return false;
}

// The rows of one copy may not overlap.
static bool can_count_rows(const Pattern *pattern, int axis)
{
    return pattern->outer[axis].stride >= pattern->rows.row_bytes;
}

static PatternAxis take_longest_axis(Pattern *pattern)
{
    int longest = -1;
    for (int i = 0; i < pattern->rank; i++) {
        if (can_count_rows(pattern, i) &&
            (longest < 0 || pattern->outer[i].size > pattern->outer[longest].size))
            longest = i;
    }
    size_t bytes = pattern->rows.row_bytes;
    return longest < 0 ? (PatternAxis){1, bytes, bytes} : take_axis(pattern, longest);
}

static bool carries_on(PatternAxis inner, PatternAxis outer)
{
    return outer.stride == inner.size * inner.stride &&
           outer.host_stride == inner.size * inner.host_stride;
}

// With an axis that carries on where the rows end, or ends where they step. False if there is none.
static bool add_rows(Pattern *pattern, PatternAxis *rows)
{
    for (int i = 0; i < pattern->rank; i++) {
        const PatternAxis axis = pattern->outer[i];
        bool is_inner = can_count_rows(pattern, i) && carries_on(axis, *rows);
        if (is_inner || carries_on(*rows, axis)) {
            size_t size = rows->size * take_axis(pattern, i).size;
            *rows = is_inner ? axis : *rows;
            rows->size = size;
            return true;
        }
    }
    return false;
}

Pattern tms_pattern_of_view(Range span, const tamis_layout *view, const tamis_layout *on_host)
{
    if (span.size == 0)
        return tms_pattern_of_range(span);
    size_t element = tamis_dtype_size(view->dtype);
    Pattern pattern = {
        .span = span, .rows = {.offset = span.offset, .row_bytes = element}, .rank = view->rank};
    for (int i = 0; i < view->rank; i++)
        pattern.outer[i] = (PatternAxis){.size = (size_t)view->shape[i],
                                         .stride = (size_t)view->strides[i] * element,
                                         .host_stride = (size_t)on_host->strides[i] * element};
    while (lengthen_rows(&pattern))
        continue;
    PatternAxis rows = take_longest_axis(&pattern);
    while (add_rows(&pattern, &rows))
        continue;
    pattern.rows.rows = rows.size;
    pattern.rows.pitch = rows.stride;
    pattern.rows.host_pitch = rows.host_stride;
    return pattern;
}

size_t tms_pattern_count(const Pattern *pattern)
{
    size_t count = pattern->span.size > 0;
    for (int i = 0; i < pattern->rank; i++)
        count *= pattern->outer[i].size;
    return count;
}

Rows tms_pattern_rows(const Pattern *pattern, size_t index, size_t *host_offset)
{
    Rows rows = pattern->rows;
    *host_offset = 0;
    for (int i = pattern->rank - 1; i >= 0; i--) {
        const PatternAxis *axis = &pattern->outer[i];
        rows.offset += index % axis->size * axis->stride;
        *host_offset += index % axis->size * axis->host_stride;
        index /= axis->size;
    }
    return rows;
}
