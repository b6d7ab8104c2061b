#ifndef TMS_BASE_IMPORT_H
#define TMS_BASE_IMPORT_H

#include <tamis/tamis.h>

// Copies a caller's size-prefixed struct into this release's version of it. Fields that the caller
// lacks become zero; fields that this release lacks must be zero.
// first_size is the struct's size in the release that introduced it, so it never changes: anything
// less is a slip, such as the size of a pointer, and would drop fields in silence.
tamis_status tms_import(void *ours, size_t our_size, size_t first_size, const void *theirs);

#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

#endif
