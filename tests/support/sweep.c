#include "tests/support/sweep.h"

#include "api/core/objects.h"

static bool is_right_status(tamis_status status, const tamis_device *device)
{
    bool is_wait = strstr(faults.struck, "WaitFor") || strstr(faults.struck, "EventInfo");
    switch (faults.kind) {
    case FAULT_ALLOCATION:
        // The memory of the cpu and host devices is allocations too.
        return status == TAMIS_OUT_OF_HOST_MEMORY ||
               (status == TAMIS_OUT_OF_DEVICE_MEMORY && device && is_in_process(device)) ||
               (status == TAMIS_NO_DEVICE && strstr(tamis_last_error(), "out of memory"));
    case FAULT_HOST_MEMORY:
        return status == TAMIS_OUT_OF_HOST_MEMORY;
    case FAULT_DEVICE_MEMORY:
        return status == TAMIS_OUT_OF_DEVICE_MEMORY;
    case FAULT_UNKNOWN:
        // A broken device is not listed.
        return status == (is_wait ? TAMIS_DEVICE_LOST : TAMIS_DRIVER_ERROR) ||
               (status == TAMIS_NO_DEVICE && !device);
    default:
        return status == TAMIS_DEVICE_LOST;
    }
}

// False if the work makes fewer calls than that.
static bool strike(tamis_device *device, Work work, void *user, FaultKind kind, int call,
                   int repeats)
{
    const Faults before = faults;
    faults.kind = kind;
    faults.countdown = call;
    faults.repeats = repeats;
    faults.struck = NULL;
    tamis_status status = work(device, user);
    faults.countdown = 0;
    const Faults after = faults;
    if (!faults.struck) {
        ASSERT_OK(status);
        return false;
    }
    ShortText where;
    snprintf(where.text, sizeof where.text, "fault %d at call %d (%s), with %d more", kind, call,
             faults.struck, repeats);
    cr_assert(status == TAMIS_OK ? kind != FAULT_DEVICE_LOST : is_right_status(status, device),
              "%s gave %s: %s", where.text, tamis_status_name(status), tamis_last_error());
    cr_assert_eq(after.allocations_held, before.allocations_held, "%s leaks memory", where.text);
    cr_assert_eq(after.objects_held, before.objects_held, "%s leaks an object", where.text);
    if (device && status == TAMIS_DEVICE_LOST) {
        cr_assert_eq(work(device, user), TAMIS_DEVICE_LOST, "%s did not latch", where.text);
        device->lost = false; // in truth it is well, and a new one would build its kernels again
    }
    if (device)
        cr_assert_eq(work(device, user), TAMIS_OK, "after %s: %s", where.text, tamis_last_error());
    return true;
}

void sweep_faults(tamis_device *device, Work work, void *user)
{
    ASSERT_OK(work(device, user));
    int struck = 0;
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++) {
        // Want of memory tends to last, so the calls that clean up meet it too.
        int repeats = kind == FAULT_DEVICE_MEMORY ? 3 : 0;
        for (int call = 1; strike(device, work, user, kind, call, repeats); call++)
            struck++;
    }
    for (int call = 1; strike(device, work, user, FAULT_ALLOCATION, call, 1000);)
        call++;
    cr_expect_gt(struck, 0);
}
