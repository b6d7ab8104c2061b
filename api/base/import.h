#ifndef TMS_BASE_IMPORT_H
#define TMS_BASE_IMPORT_H

#include <tamis/tamis.h>

// Copies a caller's size-prefixed struct into this release's version of it. Fields that the caller
// lacks become zero; fields that this release lacks must be zero.
tamis_status tms_import(void *ours, size_t our_size, const void *theirs);

#endif
