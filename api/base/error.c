#include "api/base/error.h"

#include "api/base/numbers.h"
#include "api/base/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static TMS_THREAD_LOCAL char last_error[1024];

void tms_set_error(const char *format, ...)
{
    char message[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *tamis_last_error(void)
{
    return last_error;
}

const char *tamis_status_name(tamis_status status)
{
    static const char *const names[] = {
        [TAMIS_OK] = "ok",
        [TAMIS_INVALID] = "invalid",
        [TAMIS_UNSUPPORTED] = "unsupported",
        [TAMIS_INDEX] = "index",
        [TAMIS_NO_DEVICE] = "no_device",
        [TAMIS_OUT_OF_HOST_MEMORY] = "out_of_host_memory",
        [TAMIS_OUT_OF_DEVICE_MEMORY] = "out_of_device_memory",
        [TAMIS_TIMEOUT] = "timeout",
        [TAMIS_DEVICE_LOST] = "device_lost",
        [TAMIS_DRIVER_ERROR] = "driver_error",
        [TAMIS_INTERRUPTED] = "interrupted",
    };
    return status >= 0 && status < COUNT_OF(names) ? names[status] : "unknown";
}
