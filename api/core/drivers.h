// Finding devices: the backends, the names of their devices, and selectors.
#ifndef TMS_CORE_DRIVERS_H
#define TMS_CORE_DRIVERS_H

#include "backends/backend.h"

typedef struct {
    const Backend *backend; // NULL unless it is open
    void *handle;
} Driver;

// `info` points into this struct, so it is filled in place and never copied.
typedef struct {
    int index;
    char id[32];
    DeviceFacts facts;
    tamis_device_info info;
} Described;

enum { ADOPTED = -1 }; // as an index: the application's device, which is in no list

void tms_describe(const Backend *backend, const DeviceFacts *facts, int index, Described *out);

// Opens the driver of the device that a selector names.
tamis_status tms_select_device(const char *selector, Driver *driver, Described *described);
void tms_driver_close(Driver *driver);

// Corrects what drivers report, and adds what they do not.
void tms_apply_quirks(DeviceFacts *facts);

#endif
