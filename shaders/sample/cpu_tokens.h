// tokens.h and weights.h, eight at a time. For the cpu family only.
#include "common/cpu_halves.h"
#include "common/cpu_vectors.h"

typedef struct {
    const global uchar *first;
    size_t step; // in bytes
    uint bytes;
    bool is_bf16;
} Numbers;

#define NUMBERS(name, at, step, bytes, is_bf16)                                                \
    ((Numbers){POINTER(uchar, name) + (size_t)(at) * (bytes), (size_t)(step) * (bytes), bytes, \
               (is_bf16) != 0})

// Up to CPU_MOST_BLOCK, as the bits of f32. It fills the last vector with NaN.
__attribute__((noinline)) static void read_numbers(const Numbers *numbers, uint first, uint count,
                                                   uint8 *restrict to)
{
    const global uchar *from = numbers->first + first * numbers->step;
    uint bytes = numbers->bytes, whole = numbers->step == bytes && bytes < 8 ? count / 8 : 0;
    if (bytes == 4) {
        for (uint i = 0; i < whole; i++)
            to[i] = load8(from + 32 * i);
    } else {
        for (uint i = 0; i < whole; i++) {
            uint8 halves = load8_elements(from + 16 * i, 2);
            to[i] = numbers->is_bf16 ? halves << 16 : widen_f16(halves);
        }
    }
    if (count % 8 != 0)
        to[count / 8] = (uint8)NAN_BITS;
    NO_UNROLL
    for (uint i = 8 * whole; i < count; i++) {
        const global uchar *one = from + i * numbers->step;
        ((uint *)to)[i] = bytes == 8 ? float_of_wide(*(const global uint2 *)one)
                                     : widen(load_element(one, bytes), bytes, numbers->is_bf16);
    }
}

FUNCTION uint8 keys_of_logits(uint8 bits)
{
    bits &= as_uint8(bits != 0x80000000u);
    uint8 keys = bits ^ (~as_uint8(as_int8(bits) >> 31) >> 1);
    return keys | as_uint8(keys - INFINITE_KEY > LAST_KEY - INFINITE_KEY);
}

// Of the bits of f32. NaN and -inf are deepest.
FUNCTION uint8 depths_of(uint8 bits, uint best, float scale)
{
    uint best_bits = flip_positive(best);
    float8 gaps = (as_float(best_bits) - as_float8(bits)) * scale;
    int8 depths = convert_int8(as_float8(min(as_int8(gaps) & 0x7fffffff, (int8)as_int(DEEPEST))));
    return as_uint8(depths & (bits != best_bits));
}

FUNCTION ulong8 integer_weights(uint8 depths, uint lost_bits)
{
    float8 f = convert_float8(as_int8(depths & low_bits(OCTAVE_BITS))) * 0x1p-20f;
    float8 within =
        ((((HALVING_5 * f + HALVING_4) * f + HALVING_3) * f + HALVING_2) * f + HALVING_1) * f +
        1.0f;
    ulong8 bits = convert_ulong8(as_uint8(convert_int8(within * 0x1p24f)));
    uint8 shifts = min((depths >> OCTAVE_BITS) + lost_bits, (uint8)63);
    return ((bits << 16 >> convert_ulong8(shifts)) + 1) >> 1;
}
