// The kernel cache and the log, which is how these tests see what the cache did.
#include "tests/support/support.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(cache, .init = enter_scratch_folder, .fini = leave_scratch_folder);

typedef struct {
    int built, loaded, warnings;
} Seen;

static void count_message(void *user, int32_t level, const char *message)
{
    Seen *seen = user;
    seen->built += strncmp(message, "built kernel", 12) == 0;
    seen->loaded += strncmp(message, "loaded kernel", 13) == 0;
    seen->warnings += level == TAMIS_LOG_WARNING;
}

// Opens a device, and gets a right result from it.
static Seen start_up(Where where, tamis_device_desc desc)
{
    Seen seen = {0};
    desc.log = count_message;
    desc.log_user = &seen;
    Target target = open_on(where, desc);
    cr_expect_eq(seen.built + seen.loaded, 0, "opening a device builds nothing");
    const Sample sample = sample_create(&target);
    ASSERT_OK(sample_run(&sample, target.stream));
    sample_check_and_free(&sample, target.stream);
    static const tamis_op others[] = {TAMIS_OP_MAX_POOL, TAMIS_OP_GATHER, TAMIS_OP_GATHER_ELEMENTS};
    for (int i = 0; i < COUNT_OF(others); i++) {
        Case c = small_case(others[i]);
        expect_case_passes(&target, &c);
    }
    target_close(&target);
    return seen;
}

enum { MAX_ENTRIES = 8 };

static struct {
    char key[17];
    unsigned char *data;
    size_t size;
} entries[MAX_ENTRIES];

static int entry_for(const char *key)
{
    int i = 0;
    while (entries[i].data && strcmp(entries[i].key, key) != 0)
        i++;
    return i;
}

static size_t load_entry(void *user, const char *key, void *data, size_t capacity)
{
    (void)user;
    int i = entry_for(key);
    if (entries[i].data && entries[i].size <= capacity)
        memcpy(data, entries[i].data, entries[i].size);
    return entries[i].size;
}

static void store_entry(void *user, const char *key, const void *data, size_t size)
{
    (void)user;
    int i = entry_for(key);
    free(entries[i].data);
    memmove(entries[i].key, key, sizeof entries[i].key);
    entries[i].data = memcpy(allocate(size), data, size);
    entries[i].size = size;
}

static void check_callbacks(Where where)
{
    const tamis_device_desc desc = {.cache_load = load_entry, .cache_store = store_entry};
    Seen cold = start_up(where, desc), warm = start_up(where, desc);
    cr_assert(cold.built >= 3 && cold.loaded == 0 && cold.warnings == 0);
    cr_expect(warm.built == 0 && warm.loaded == cold.built && warm.warnings == 0);

    // An intact entry under another's key, a flipped bit, and an entry cut short.
    store_entry(NULL, entries[0].key, entries[1].data, entries[1].size);
    entries[1].data[entries[1].size - 5] ^= 1;
    entries[2].size = 10;
    Seen damaged = start_up(where, desc);
    cr_expect(damaged.built == 3 && damaged.warnings == 3);
    cr_expect_eq(start_up(where, desc).loaded, cold.built);
}

Test(cache, callbacks_hit_and_damage_misses_on_opencl)
{
    check_callbacks(ON_OPENCL);
}

Test(cache, callbacks_hit_and_damage_misses_on_vulkan)
{
    check_callbacks(ON_VULKAN);
}

Test(cache, one_folder_serves_two_devices)
{
    const tamis_device_desc desc = {.cache_folder = "a/b/noyaux compilés"};
    int built = 0;
    for (Where where = ON_OPENCL; where <= ON_VULKAN; where++) {
        Seen cold = start_up(where, desc);
        cr_expect(cold.built > 0 && cold.loaded == 0);
        cr_expect_eq(start_up(where, desc).loaded, cold.built);
        built += cold.built;
    }
    glob_t files;
    cr_assert_eq(glob("a/b/noyaux compilés/*", 0, NULL, &files), 0);
    cr_expect_eq(files.gl_pathc, (size_t)built, "no partial file is left");
    for (size_t i = 0; i < files.gl_pathc; i++)
        cr_assert_eq(truncate(files.gl_pathv[i], 30), 0);
    globfree(&files);
    cr_expect_eq(start_up(ON_VULKAN, desc).loaded, 0);
}

Test(cache, a_folder_that_cannot_be_written_is_only_a_warning)
{
    write_text("file", "");
    Seen seen = start_up(ON_VULKAN, (tamis_device_desc){.cache_folder = "file/kernels"});
    cr_expect(seen.built > 0 && seen.warnings == seen.built);
    tamis_device *device;
    const tamis_device_desc both =
        TAMIS_DESC(tamis_device_desc, .cache_folder = ".", .cache_load = load_entry);
    EXPECT_INVALID(tamis_device_open(&both, &device), "excludes");
}
