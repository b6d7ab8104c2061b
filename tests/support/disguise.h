// Makes the drivers here pass for ones that cannot be had, in what they say of themselves.
#ifndef TESTS_DISGUISE_H
#define TESTS_DISGUISE_H

#include "api/base/platform.h"

typedef struct {
    bool has_old_loader, has_old_device; // of Vulkan 1.0
    const char *driver_name, *driver_info;
    uint32_t vendor_id;
    bool rounds_towards_zero;
    bool is_discrete; // with two queues, which are the same one but count their own submissions
    int submissions[2];
    bool is_pixel; // its OpenCL library must be switched on, and then hands its functions out
} Disguise;

extern Disguise disguise;

// What the library should get for a function of a loader, which may be NULL before or after.
AnyFunction disguised(const char *name, AnyFunction real);
AnyFunction disguised_export(void *library, const char *name,
                             AnyFunction (*find)(void *library, const char *name));

#endif
