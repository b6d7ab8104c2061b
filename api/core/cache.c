// A driver may crash on a damaged binary, so an entry is a seal and then the binary. The driver
// sees only one whose seal is right.
#include "api/core/cache.h"

#include "api/base/error.h"
#include "api/base/numbers.h"
#include "api/base/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRY_BYTES = 64 << 20, MAX_PATH_BYTES = 4096, MAX_FILE_NAME_BYTES = 96 };

typedef struct {
    uint64_t id, size, checksum;
} Seal;

typedef struct {
    char text[17];
} KeyText;

static uint64_t hash(uint64_t so_far, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        so_far = hash_byte(so_far, ((const unsigned char *)data)[i]);
    return so_far;
}

static uint64_t hash_text(uint64_t so_far, const char *text)
{
    return hash(so_far, text, strlen(text) + 1);
}

uint64_t tms_cache_id(const DeviceFacts *facts, const KernelKey *key)
{
    const uint32_t settings[] = {sizeof(void *),
                                 key->group_size,
                                 facts->reloads_params,
                                 facts->stores_by_call,
                                 facts->compiles_at_launch,
                                 facts->mistakes_grids,
                                 facts->mistakes_lone_lanes,
                                 facts->inlines_params};
    uint64_t id = hash_text(UINT64_C(0xcbf29ce484222325), tamis_version());
    id = hash_text(hash_text(hash_text(id, facts->name), facts->driver), facts->build);
    id = hash(hash(id, settings, sizeof settings), key->constants, sizeof key->constants);
    for (const char *const *piece = key->code->text->pieces; *piece; piece++)
        id = hash_text(id, *piece);
    return hash(id, key->code->spirv.packed, key->code->spirv.packed_bytes);
}

tamis_status tms_cache_init(Cache *cache, const tamis_device_desc *desc)
{
    *cache = (Cache){NULL, desc->cache_load, desc->cache_store, desc->cache_user};
    if (!desc->cache_folder)
        return TAMIS_OK;
    if (cache->load || cache->store)
        return INVALID("cache_folder is given, which excludes cache_load and cache_store");
    size_t length = strlen(desc->cache_folder);
    if (length == 0 || length > MAX_PATH_BYTES - MAX_FILE_NAME_BYTES)
        return INVALID("cache_folder has %zu bytes, but must have 1 to %d", length,
                       MAX_PATH_BYTES - MAX_FILE_NAME_BYTES);
    cache->folder = malloc(length + 1);
    if (!cache->folder)
        return OUT_OF_MEMORY();
    memcpy(cache->folder, desc->cache_folder, length + 1);
    return TAMIS_OK;
}

void tms_cache_free(Cache *cache)
{
    free(cache->folder);
}

static KeyText key_text(uint64_t id)
{
    KeyText key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, id);
    return key;
}

// A tamis_cache_load_callback over a folder.
static size_t load_file(void *folder, const char *key, void *data, size_t capacity)
{
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s.kernel", (const char *)folder, key);
    FILE *file = tms_file_open(path, false);
    if (!file)
        return 0;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (size > 0 && (size_t)size <= capacity && fseek(file, 0, SEEK_SET) == 0)
        size = (long)fread(data, 1, (size_t)size, file);
    fclose(file);
    return size > 0 ? (size_t)size : 0;
}

static void create_folders(const char *folder)
{
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/", folder);
    for (char *end = path + 1; (end = strpbrk(end, "/\\")); end++) {
        char separator = *end;
        *end = '\0';
        tms_folder_create(path);
        *end = separator;
    }
}

// Other threads and processes may be storing the same entry, so each writes a file of its own and
// renames it.
static tamis_status store_file(const char *folder, const char *key, const void *data, size_t size)
{
    char path[MAX_PATH_BYTES], partial[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s.kernel", folder, key);
    snprintf(partial, sizeof partial, "%s/%s.%" PRIx64 ".%" PRIxPTR, folder, key, tms_process_id(),
             (uintptr_t)data);
    create_folders(folder);
    FILE *file = tms_file_open(partial, true);
    bool stored = file && fwrite(data, size, 1, file) == 1;
    stored = file && fclose(file) == 0 && stored && tms_file_replace(partial, path);
    if (stored)
        return TAMIS_OK;
    tms_set_error("%s: %s", folder, strerror(errno));
    tms_file_remove(partial);
    return TAMIS_INVALID;
}

static Seal seal_for(uint64_t id, const void *binary, size_t size)
{
    return (Seal){id, size, hash(id, binary, size)};
}

CacheResult tms_cache_load(const Cache *cache, uint64_t id, Blob *binary)
{
    tamis_cache_load_callback load = cache->folder ? load_file : cache->load;
    void *user = cache->folder ? cache->folder : cache->user;
    const KeyText key = key_text(id);
    size_t size = load ? load(user, key.text, NULL, 0) : 0;
    if (size <= sizeof(Seal) || size > MAX_ENTRY_BYTES)
        return size ? CACHE_DAMAGED : CACHE_MISS;
    unsigned char *entry = calloc(size, 1);
    if (!entry)
        return CACHE_MISS;
    bool is_whole = load(user, key.text, entry, size) == size;
    size -= sizeof(Seal);
    const Seal seal = seal_for(id, entry + sizeof seal, size);
    if (!is_whole || memcmp(entry, &seal, sizeof seal) != 0) {
        free(entry);
        return CACHE_DAMAGED;
    }
    memmove(entry, entry + sizeof seal, size);
    *binary = (Blob){entry, size};
    return CACHE_HIT;
}

tamis_status tms_cache_store(const Cache *cache, uint64_t id, Blob binary)
{
    const Seal seal = seal_for(id, binary.data, binary.size);
    size_t size = sizeof seal + binary.size;
    unsigned char *entry = malloc(size);
    if (!entry)
        return OUT_OF_MEMORY();
    memcpy(entry, &seal, sizeof seal);
    memcpy(entry + sizeof seal, binary.data, binary.size);
    tamis_status status =
        cache->folder ? store_file(cache->folder, key_text(id).text, entry, size) : TAMIS_OK;
    if (cache->store)
        cache->store(cache->user, key_text(id).text, entry, size);
    free(entry);
    return status;
}
