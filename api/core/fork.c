// A fork copies one thread, and drivers have many. So the child of a process that has started a
// driver never calls one, and every lock that it may need is held across the fork.
#include "api/core/objects.h"

static Mutex lock = UNLOCKED_MUTEX; // taken before any device's
static bool is_watching;
static tamis_device *devices;
static int drivers_started; // or starting
static bool has_no_gpu;     // `auto` has asked every driver, and taken none of their devices
static bool is_forked;      // changes only while the process has one thread

static void before_fork(void)
{
    tms_mutex_lock(&lock);
    for (tamis_device *device = devices; device; device = device->next)
        tms_mutex_lock(&device->lock);
}

static void after_fork(void)
{
    for (tamis_device *device = devices; device; device = device->next)
        tms_mutex_unlock(&device->lock);
    tms_mutex_unlock(&lock);
}

static void in_child(void)
{
    is_forked = drivers_started > 0;
    for (tamis_device *device = devices; device; device = device->next) {
        if (device->handle && backend_of(device)->device_forked)
            backend_of(device)->device_forked(device->handle);
    }
    after_fork();
}

// Takes the lock, unless it fails.
static tamis_status lock_and_watch(void)
{
    tms_mutex_lock(&lock);
    is_watching = is_watching || tms_on_fork(before_fork, after_fork, in_child);
    if (is_watching)
        return TAMIS_OK;
    tms_mutex_unlock(&lock);
    return OUT_OF_MEMORY();
}

tamis_status tms_require_drivers(void)
{
    if (is_forked)
        return UNSUPPORTED("this process was forked after its parent had started a driver, and "
                           "drivers do not survive a fork: use the cpu device, or start a new "
                           "program (in Python, with the start method 'spawn')");
    TRY(lock_and_watch());
    drivers_started += drivers_started < INT32_MAX;
    tms_mutex_unlock(&lock);
    return TAMIS_OK;
}

void tms_found_no_driver(void)
{
    tms_mutex_lock(&lock);
    drivers_started--;
    tms_mutex_unlock(&lock);
}

void tms_found_no_gpu(void)
{
    tms_mutex_lock(&lock);
    has_no_gpu = true;
    tms_mutex_unlock(&lock);
}

bool tms_parent_found_no_gpu(void)
{
    return is_forked && has_no_gpu;
}

bool tms_is_inherited(const tamis_device *device)
{
    return is_forked && !is_in_process(device);
}

tamis_status tms_fork_add_device(tamis_device *device)
{
    TRY(lock_and_watch());
    device->next = devices;
    devices = device;
    tms_mutex_unlock(&lock);
    return TAMIS_OK;
}

void tms_fork_remove_device(const tamis_device *device)
{
    tms_mutex_lock(&lock);
    tamis_device **link = &devices;
    while (*link && *link != device)
        link = &(*link)->next;
    if (*link)
        *link = device->next;
    tms_mutex_unlock(&lock);
}
