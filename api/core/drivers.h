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

// TAMIS_UNSUPPORTED, with the device's name and the cause, if it has a refusal.
tamis_status tms_require_usable(const DeviceFacts *facts);
// "amd", "intel" and so on, or "".
const char *tms_vendor_of(const DeviceFacts *facts);
// Whether the text of a selector names the device, its driver or its vendor. Both ignore case.
bool tms_answers_to(const DeviceFacts *facts, const char *text);
bool tms_starts_with(const char *text, const char *start);

// Opens the driver of the device that desc->selector names.
tamis_status tms_select_device(const tamis_device_desc *desc, Driver *driver, Described *described);
void tms_driver_close(Driver *driver);

// Comes before each first call of a driver, and fails in a forked process. If there then turns out
// to be none, say so, and a later fork is harmless.
tamis_status tms_require_drivers(void);
void tms_found_no_driver(void);
// Once `auto` has found no GPU, it need ask no driver in the child of a fork.
void tms_found_no_gpu(void);
bool tms_parent_found_no_gpu(void);

// NULL, or why a driver that is installed for this backend offers no device.
const char *tms_hidden_driver(const Backend *backend);

// Corrects what drivers report, and adds what they do not.
void tms_apply_quirks(DeviceFacts *facts);

#endif
