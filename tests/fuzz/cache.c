// A driver may crash on a damaged binary. So whatever happens to an entry's file, loading it gives
// nothing, or exactly what was stored. The input is a binary, and then edits to its file.
#include "tests/fuzz/fuzz.h"

#include "api/core/cache.h"

enum { SEAL_BYTES = 24 };
static const char path[] = "./0000000000000007.kernel";

static void expect_whole_or_nothing(const Cache *cache, Blob stored)
{
    Blob loaded = {0};
    if (tms_cache_load(cache, 7, &loaded) == CACHE_HIT)
        REQUIRE(loaded.size == stored.size && memcmp(loaded.data, stored.data, stored.size) == 0);
    else
        REQUIRE(!loaded.data);
    free(loaded.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || data[0] == 0 || data[0] >= size)
        return 0;
    const Cache cache = {"."};
    const Blob stored = {(void *)(data + 1), data[0]};
    Blob loaded = {0};
    REQUIRE(tms_cache_store(&cache, 7, stored) == TAMIS_OK);
    REQUIRE(tms_cache_load(&cache, 7, &loaded) == CACHE_HIT);
    free(loaded.data);

    unsigned char entry[512] = {0};
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    size_t length = fread(entry, 1, sizeof entry, file);
    fclose(file);
    for (size_t at = 1 + stored.size; at + 3 <= size; at += 3) {
        size_t place = (size_t)(data[at] & 1) << 8 | data[at + 1];
        length = data[at] & 2 ? place : length;
        entry[place] ^= data[at + 2];
    }
    put_file(path, entry, length);
    expect_whole_or_nothing(&cache, stored);

    // The seal is no signature, so the fuzzer can learn to write one. Then it is the rest that is
    // whole.
    size_t seal_bytes = size < SEAL_BYTES ? size : SEAL_BYTES;
    put_file(path, data, size);
    expect_whole_or_nothing(&cache, (Blob){(void *)(data + seal_bytes), size - seal_bytes});
    return 0;
}
