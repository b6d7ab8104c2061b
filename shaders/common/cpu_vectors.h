// Vector helpers. For the cpu family only.

// For a loop that is seldom hot, of which the compiler would make several copies.
#define NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")

#define LANE_NUMBERS ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))

// vload8 and vstore8 are often library code that moves an element at a time.
typedef uint8 __attribute__((aligned(4))) LooseWords;
typedef ushort8 __attribute__((aligned(2))) LooseHalves;
typedef uchar8 __attribute__((aligned(1))) LooseBytes;
#define load8(from) (*(const global LooseWords *)(from))
#define store8(to, value) (*(global LooseWords *)(to) = (value))
#define load8_private(from) (*(const LooseWords *)(from))
#define store8_private(to, value) (*(LooseWords *)(to) = (value))

// A streaming store does not read the line that it replaces, which saves a third of a copy's
// traffic. Touching an address asks for it early, and never faults.
#if defined(__clang__) && defined(__x86_64__)
#define store_streaming(to, value) __builtin_nontemporal_store(value, to)
#define finish_streaming() __builtin_ia32_sfence()
#define touch(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define store_streaming(to, value) (*(to) = (value))
#define finish_streaming()
#define touch(address)
#endif

FUNCTION uint sum_of(uint8 v)
{
    uint4 four = v.lo + v.hi;
    uint2 two = four.lo + four.hi;
    return two.x + two.y;
}

// Eight neighbouring elements of 1, 2 or 4 bytes, each in the low bits of a word.
FUNCTION uint8 load8_elements(const global uchar *from, uint bytes)
{
    if (bytes == 4)
        return load8(from);
    return bytes == 2 ? convert_uint8(*(const global LooseHalves *)from)
                      : convert_uint8(*(const global LooseBytes *)from);
}

FUNCTION void store8_elements(global uchar *to, uint bytes, uint8 elements)
{
    if (bytes == 4)
        store8(to, elements);
    else if (bytes == 2)
        *(global LooseHalves *)to = convert_ushort8(elements);
    else
        *(global LooseBytes *)to = convert_uchar8(elements);
}

// A bit for each lane of a comparison. any() is often a chain of branches.
FUNCTION uint lanes_of(int8 mask)
{
#if defined(__clang__) && defined(__AVX__)
    return __builtin_ia32_movmskps256(as_float8(mask));
#elif defined(__clang__) && defined(__SSE2__)
    return __builtin_ia32_movmskps(as_float4(mask.lo)) | __builtin_ia32_movmskps(as_float4(mask.hi))
                                                             << 4;
#else
    return sum_of(as_uint8(mask) & (uint8)(1, 2, 4, 8, 16, 32, 64, 128));
#endif
}

FUNCTION bool any_of(int8 mask)
{
    return lanes_of(mask) != 0;
}

FUNCTION uint lowest_lane(ulong lanes)
{
    return popcount((lanes - 1) & ~lanes);
}
