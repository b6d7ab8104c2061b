// What people call a device.
#include "api/core/drivers.h"

#include "api/base/count_of.h"

#include <ctype.h>
#include <string.h>

const char *tms_vendor_of(const DeviceFacts *facts)
{
    static const struct {
        const char *name, *spelling;
        uint32_t id;
    } vendors[] = {
        {"amd", "Advanced Micro", 0x1002},
        {"amd", "AMD", 0x1002},
        {"apple", "Apple", 0x106b},
        {"arm", "ARM", 0x13b5},
        {"imagination", "Imagination", 0x1010},
        {"intel", "Intel", 0x8086},
        {"nvidia", "NVIDIA", 0x10de},
        {"qualcomm", "QUALCOMM", 0x5143},
    };
    for (size_t i = 0; i < sizeof vendors / sizeof vendors[0]; i++) {
        if (facts->vendor_id == vendors[i].id || strstr(facts->vendor, vendors[i].spelling))
            return vendors[i].name;
    }
    return "";
}

bool tms_starts_with(const char *text, const char *start)
{
    while (*start && tolower((unsigned char)*text++) == tolower((unsigned char)*start))
        start++;
    return !*start;
}

static bool is_word(const char *text, const char *word)
{
    return strlen(text) == strlen(word) && tms_starts_with(text, word);
}

static bool contains(const char *text, const char *part)
{
    while (*text && !tms_starts_with(text, part))
        text++;
    return *text != '\0';
}

bool tms_answers_to(const DeviceFacts *facts, const char *text)
{
    // Drivers that do not report their everyday name, and a part of what they do report.
    static const struct {
        const char *everyday, *reported;
    } drivers[] = {
        {"amdvlk", "AMD open-source"},
        {"anv", "Intel open-source Mesa"},
        {"cuda", "NVIDIA"},
        {"freedreno", "turnip"},
        {"lavapipe", "llvmpipe"},
        {"lvp", "llvmpipe"},
        {"neo", "Intel(R) OpenCL"},
        {"panfrost", "panvk"},
        {"pocl", "Portable Computing Language"},
        {"rocm", "AMD Accelerated Parallel Processing"},
    };
    for (int i = 0; i < COUNT_OF(drivers); i++) {
        if (is_word(text, drivers[i].everyday) && contains(facts->driver, drivers[i].reported))
            return true;
    }
    return contains(facts->name, text) || contains(facts->driver, text) ||
           is_word(text, tms_vendor_of(facts));
}
