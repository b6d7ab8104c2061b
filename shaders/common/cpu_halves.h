// halves.h, eight at a time, but a NaN may change its payload. For the cpu family only.

#if defined(__clang__) && defined(__F16C__)
FUNCTION uint8 widen_f16(uint8 halves)
{
    return as_uint8(__builtin_ia32_vcvtph2ps256(convert_short8(halves)));
}

FUNCTION uint8 narrow_to_f16(uint8 bits)
{
    return convert_uint8(as_ushort8(__builtin_ia32_vcvtps2ph256(as_float8(bits), 0)));
}
#elif defined(__clang__) && defined(__aarch64__) && defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half Halves __attribute__((ext_vector_type(8)));

FUNCTION uint8 widen_f16(uint8 halves)
{
    return as_uint8(
        __builtin_convertvector(__builtin_astype(convert_ushort8(halves), Halves), float8));
}

FUNCTION uint8 narrow_to_f16(uint8 bits)
{
    return convert_uint8(as_ushort8(__builtin_convertvector(as_float8(bits), Halves)));
}
#else
FUNCTION uint8 widen_f16(uint8 halves)
{
    int8 magnitude = as_int8(halves & 0x7fffu);
    int8 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? (int8)0x70000000 : (int8)0x38000000);
    int8 tiny = as_int8(convert_float8(magnitude) * 0x1p-24f);
    return as_uint8(magnitude >= 0x0400 ? normal : tiny) | (halves & 0x8000u) << 16;
}

FUNCTION uint8 narrow_to_f16(uint8 bits)
{
    int8 magnitude = as_int8(bits & 0x7fffffffu);
    int8 normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    int8 tiny = as_int8(as_float8(magnitude) + 0.5f) - 0x3f000000; // the sum rounds it
    int8 number = magnitude >= 0x38800000 ? min(normal, (int8)0x7c00) : tiny;
    return as_uint8(magnitude > 0x7f800000 ? (int8)0x7fff : number) | (bits >> 16 & 0x8000u);
}
#endif

FUNCTION uint8 narrow_to_bf16(uint8 bits)
{
    uint8 rounded = (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
    return as_float8(bits) != as_float8(bits) ? (uint8)0x7fffu : rounded;
}
