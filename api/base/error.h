// The thread's last error, and the macros that pass a failure up.
#ifndef TMS_BASE_ERROR_H
#define TMS_BASE_ERROR_H

#include "api/base/printf_like.h"

#include <inttypes.h>
#include <tamis/tamis.h>

// The arguments may include tamis_last_error() itself.
void tms_set_error(const char *format, ...) PRINTF_LIKE(1);

// Puts "subject: " before the message if status is a failure, and returns status.
static inline tamis_status tms_blame(const char *subject, tamis_status status)
{
    if (status != TAMIS_OK)
        tms_set_error("%s: %s", subject, tamis_last_error());
    return status;
}

// Macros, so that static analysis sees which status comes back.
#define FAIL(status, ...) (tms_set_error(__VA_ARGS__), (tamis_status)(status))
#define INVALID(...) FAIL(TAMIS_INVALID, __VA_ARGS__)
#define UNSUPPORTED(...) FAIL(TAMIS_UNSUPPORTED, __VA_ARGS__)
#define OUT_OF_MEMORY() FAIL(TAMIS_OUT_OF_HOST_MEMORY, "out of host memory")

#define TRY(call)                    \
    do {                             \
        tamis_status tried = (call); \
        if (tried != TAMIS_OK)       \
            return tried;            \
    } while (0)

#define REQUIRE_ARGUMENT(pointer)                                 \
    do {                                                          \
        if (!(pointer))                                           \
            return INVALID("%s: %s is NULL", __func__, #pointer); \
    } while (0)

#endif
