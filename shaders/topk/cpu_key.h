// Keys as wide as the elements need, eight at a time. For the cpu family only.

// SPEC_ELEMENT_BYTES, as the preprocessor sees it.
#if CONSTANT_0 == 8
typedef ulong Key;
typedef ulong2 CpuEntry; // key, index
typedef ulong8 __attribute__((aligned(8))) Keys;
#define lanes_where(comparison) convert_int8(comparison)
#define keys_where(lanes, keys) (convert_long8(lanes) ? (keys) : WORST_KEY)
#else
typedef uint Key;
typedef uint2 CpuEntry;
typedef uint8 __attribute__((aligned(4))) Keys;
#define lanes_where(comparison) (comparison)
#define keys_where(lanes, keys) ((lanes) ? (keys) : WORST_KEY)
#endif

#define WORST_KEY (~(Key)0)
#define KEYS_AT(address) (*(global Keys *)(address))

FUNCTION Keys lesser_keys(Keys a, Keys b)
{
    return a < b ? a : b;
}

FUNCTION Key least_key(Keys v)
{
    v.lo = v.lo < v.hi ? v.lo : v.hi;
    v.s01 = v.s01 < v.s23 ? v.s01 : v.s23;
    return min(v.s0, v.s1);
}
