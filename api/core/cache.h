// Keeps built kernels between processes, in a folder or through the application's callbacks.
#ifndef TMS_CORE_CACHE_H
#define TMS_CORE_CACHE_H

#include "backends/backend.h"

typedef struct {
    char *folder;
    tamis_cache_load_callback load;
    tamis_cache_store_callback store;
    void *user;
} Cache;

typedef enum { CACHE_HIT, CACHE_MISS, CACHE_DAMAGED } CacheResult;

tamis_status tms_cache_init(Cache *cache, const tamis_device_desc *desc);
void tms_cache_free(Cache *cache);

// A hash of all that decides a kernel's binary: its code, its constants, the device and the driver.
uint64_t tms_cache_id(const DeviceFacts *facts, const KernelKey *key);

// A hit gives the driver's binary, for the caller to free.
CacheResult tms_cache_load(const Cache *cache, uint64_t id, Blob *binary);
tamis_status tms_cache_store(const Cache *cache, uint64_t id, Blob binary);

static inline bool tms_cache_can_store(const Cache *cache)
{
    return cache->folder || cache->store;
}

#endif
