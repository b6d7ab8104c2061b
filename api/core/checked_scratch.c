// For TAMIS_DEVICE_CHECK_SCRATCH: a pattern in a run's scratch, which must survive on either side.
#include "api/core/objects.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5 };

tamis_status tms_poison_scratch(tamis_stream *stream, const tamis_plan *plan, tamis_buffer *scratch)
{
    size_t bytes = (size_t)plan->info.scratch_bytes + 2 * (size_t)SCRATCH_GUARD_BYTES;
    unsigned char *poison = malloc(bytes);
    if (!poison)
        return OUT_OF_MEMORY();
    memset(poison, POISON, bytes);
    tamis_status status = tamis_buffer_write(scratch, stream, 0, poison, bytes);
    free(poison);
    return status;
}

tamis_status tms_check_scratch(tamis_stream *stream, const tamis_plan *plan, tamis_buffer *scratch)
{
    for (int side = 0; side < 2; side++) {
        unsigned char guard[SCRATCH_GUARD_BYTES];
        uint64_t offset = side ? SCRATCH_GUARD_BYTES + plan->info.scratch_bytes : 0;
        TRY(tamis_buffer_read(scratch, stream, offset, guard, sizeof guard));
        for (size_t i = 0; i < sizeof guard; i++) {
            if (guard[i] != POISON)
                return FAIL(TAMIS_DRIVER_ERROR, "a byte %s the scratch was overwritten",
                            side ? "after" : "before");
        }
    }
    return TAMIS_OK;
}
