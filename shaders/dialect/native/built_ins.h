// The part of OpenCL C's library that the kernels use. None of it calls the C library.
#pragma OPENCL FP_CONTRACT OFF

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;

#define VECTORS_OF(type)                                      \
    typedef type type##2 __attribute__((ext_vector_type(2))); \
    typedef type type##4 __attribute__((ext_vector_type(4))); \
    typedef type type##8 __attribute__((ext_vector_type(8)));
VECTORS_OF(uchar)
VECTORS_OF(short)
VECTORS_OF(ushort)
VECTORS_OF(int)
VECTORS_OF(uint)
VECTORS_OF(long)
VECTORS_OF(ulong)
VECTORS_OF(float)
VECTORS_OF(double)

#define INFINITY __builtin_inff()
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_MAX 0x1.fffffffffffffp1023
#define UINT_MAX 0xffffffffu

#define BUILT_IN static inline __attribute__((always_inline, overloadable))

// clang-format off
#define ORDER_OF(type) \
    BUILT_IN type min(type a, type b) { return b < a ? b : a; } \
    BUILT_IN type max(type a, type b) { return a < b ? b : a; } \
    BUILT_IN type clamp(type x, type low, type high) { return min(max(x, low), high); }
ORDER_OF(int)
ORDER_OF(uint)
ORDER_OF(long)
ORDER_OF(ulong)
ORDER_OF(int8)
ORDER_OF(uint8)

// Of a NaN and a number, both give the number.
#define ORDER_OF_REALS(type, bits, magnitude) \
    BUILT_IN type fmin(type a, type b) { type less = b < a ? b : a; return a != a ? b : less; } \
    BUILT_IN type fmax(type a, type b) { type more = b > a ? b : a; return a != a ? b : more; } \
    BUILT_IN type fabs(type x) { return __builtin_astype(__builtin_astype(x, bits) & magnitude, type); }
ORDER_OF_REALS(float, uint, 0x7fffffffu)
ORDER_OF_REALS(float2, uint2, 0x7fffffffu)
ORDER_OF_REALS(float4, uint4, 0x7fffffffu)
ORDER_OF_REALS(float8, uint8, 0x7fffffffu)
ORDER_OF_REALS(double, ulong, 0x7ffffffffffffffful)
ORDER_OF_REALS(double8, ulong8, 0x7ffffffffffffffful)

BUILT_IN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILT_IN uint clz(uint bits) { return bits ? __builtin_clz(bits) : 32; }
BUILT_IN uint popcount(uint bits) { return __builtin_popcount(bits); }
BUILT_IN ulong popcount(ulong bits) { return __builtin_popcountl(bits); }
BUILT_IN uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
BUILT_IN uint sub_sat(uint a, uint b) { return a > b ? a - b : 0; }
// clang-format on

#define atomic_add(word, value) __sync_fetch_and_add(word, value)
#define atomic_and(word, value) __sync_fetch_and_and(word, value)
#define atomic_or(word, value) __sync_fetch_and_or(word, value)
#define barrier(flags)

#define as_int(x) __builtin_astype(x, int)
#define as_uint(x) __builtin_astype(x, uint)
#define as_ulong(x) __builtin_astype(x, ulong)
#define as_float(x) __builtin_astype(x, float)
#define as_double(x) __builtin_astype(x, double)
#define as_uint2(x) __builtin_astype(x, uint2)
#define as_float2(x) __builtin_astype(x, float2)
#define as_uint4(x) __builtin_astype(x, uint4)
#define as_float4(x) __builtin_astype(x, float4)
#define as_ushort8(x) __builtin_astype(x, ushort8)
#define as_int8(x) __builtin_astype(x, int8)
#define as_uint8(x) __builtin_astype(x, uint8)
#define as_long8(x) __builtin_astype(x, long8)
#define as_ulong8(x) __builtin_astype(x, ulong8)
#define as_float8(x) __builtin_astype(x, float8)
#define as_double8(x) __builtin_astype(x, double8)

#define convert_int2(x) __builtin_convertvector(x, int2)
#define convert_uchar4(x) __builtin_convertvector(x, uchar4)
#define convert_ushort4(x) __builtin_convertvector(x, ushort4)
#define convert_int4(x) __builtin_convertvector(x, int4)
#define convert_uint4(x) __builtin_convertvector(x, uint4)
#define convert_uchar8(x) __builtin_convertvector(x, uchar8)
#define convert_short8(x) __builtin_convertvector(x, short8)
#define convert_ushort8(x) __builtin_convertvector(x, ushort8)
#define convert_int8(x) __builtin_convertvector(x, int8)
#define convert_uint8(x) __builtin_convertvector(x, uint8)
#define convert_long8(x) __builtin_convertvector(x, long8)
#define convert_ulong8(x) __builtin_convertvector(x, ulong8)
#define convert_float8(x) __builtin_convertvector(x, float8)
#define convert_double8(x) __builtin_convertvector(x, double8)
