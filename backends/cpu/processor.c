#include "backends/cpu/processor.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__) || defined(_M_X64)
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

typedef struct {
    uint32_t a, b, c, d;
} Registers;

static Registers ask_cpuid(uint32_t leaf)
{
    Registers found;
#ifdef _MSC_VER
    __cpuidex((int *)&found, (int)leaf, 0);
#else
    __cpuid_count(leaf, 0, found.a, found.b, found.c, found.d);
#endif
    return found;
}

// Zeros for a leaf that the processor lacks.
static Registers read_leaf(uint32_t leaf)
{
    return ask_cpuid(leaf & 0x80000000).a >= leaf ? ask_cpuid(leaf) : (Registers){0};
}

// The registers that the operating system saves.
static uint32_t saved_state(void)
{
#ifdef _MSC_VER
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

// The builds are for the levels 1, 3 and 4 of x86-64.
static int count_sets(void)
{
    // SSE3, SSSE3, FMA, CMPXCHG16B, SSE4.1, SSE4.2, MOVBE, POPCNT, XSAVE, OSXSAVE, AVX and F16C.
    const uint32_t basic = 0x3cd83201;
    const uint32_t avx2_and_bmi = 0x128, lzcnt_and_lahf = 0x21;
    const uint32_t avx512 = 0xd0030000; // F, DQ, CD, BW and VL
    const uint32_t ymm_state = 0x6, zmm_state = 0xe6;
    if (!has_all(read_leaf(1).c, basic) || !has_all(saved_state(), ymm_state) ||
        !has_all(read_leaf(7).b, avx2_and_bmi) || !has_all(read_leaf(0x80000001).c, lzcnt_and_lahf))
        return 1;
    return has_all(read_leaf(7).b, avx512) && has_all(saved_state(), zmm_state) ? 3 : 2;
}

Processor tms_find_processor(void)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    const Registers brand[4] = {read_leaf(0x80000002), read_leaf(0x80000003),
                                read_leaf(0x80000004)};
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    Processor processor = {"x86-64", count_sets(), names};
    if (length > 0)
        snprintf(processor.name, sizeof processor.name, "%.*s", length, name);
    return processor;
}
#else
Processor tms_find_processor(void)
{
    static const char *const names[] = {"neon"};
    return (Processor){"arm64", 1, names};
}
#endif
