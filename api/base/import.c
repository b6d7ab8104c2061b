#include "api/base/import.h"

#include "api/base/error.h"

#include <string.h>

// Far above any real description: a larger size is a struct that was never initialised.
enum { MAX_STRUCT_SIZE = 4096 };

tamis_status tms_import(void *ours, size_t our_size, size_t first_size, const void *theirs)
{
    if (!theirs)
        return INVALID("the description is NULL");
    uint32_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (their_size < first_size || their_size > MAX_STRUCT_SIZE || their_size % 4 != 0)
        return INVALID("struct_size is %" PRIu32 ", but must be the size of the description "
                       "(TAMIS_DESC sets it)",
                       their_size);
    for (size_t i = our_size; i < their_size; i++) {
        if (((const unsigned char *)theirs)[i] != 0)
            return UNSUPPORTED("the description sets byte %zu, but tamis %s knows only the first "
                               "%zu",
                               i, tamis_version(), our_size);
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    uint32_t size = (uint32_t)our_size;
    memcpy(ours, &size, sizeof size);
    return TAMIS_OK;
}
