// The columns of a page: which runs belong together, and how one differs from another.
#ifndef CONFORMANCE_REPORT_COLUMNS_H
#define CONFORMANCE_REPORT_COLUMNS_H

#include <jansson.h>

// A list of runs, in which the parts of one check are joined. Parts have the same driver, limits,
// release, variant and label, and no case in common.
json_t *merge_runs(const json_t *runs);

// The nearest column before this one with the same device, whatever its driver's version, or NULL.
const json_t *earlier_column(const json_t *columns, size_t index);

// A list of `name`, `before` and `after`, for each case of both whose status differs.
json_t *changes_between(const json_t *before, const json_t *after);

#endif
