// Instructions on registers. Those hold their values with zeros above.
#include "bench/warps/machine.h"

#include <math.h>

static float real(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static uint64_t bits_of(float value)
{
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}

static int order_of_reals(float a, float b)
{
    return a < b ? IF_LESS : a == b ? IF_EQUAL : a > b ? IF_GREATER : IF_UNORDERED;
}

#define EACH(value)                 \
    for (int i = 0; i < WARP; i++)  \
        out[i] = (uint64_t)(value); \
    return

static void compute_reals(const Instruction *step, const Lanes a, const Lanes b, const Lanes c,
                          uint64_t *restrict out)
{
    switch (step->operation) {
    // clang-format off
    case DO_to_float: EACH(bits_of(step->is_signed ? (float)(int64_t)sign_extended(a[i], step->detail) : (float)a[i]));
    case DO_to_integer: EACH((int64_t)fmaxf(fminf(real(a[i]), 0x1p62f), -0x1p62f));
    case DO_floor: EACH(bits_of(floorf(real(a[i]))));
    case DO_float_add: EACH(bits_of(real(a[i]) + real(b[i])));
    case DO_float_sub: EACH(bits_of(real(a[i]) - real(b[i])));
    case DO_float_mul: EACH(bits_of(real(a[i]) * real(b[i])));
    case DO_float_div: EACH(bits_of(real(a[i]) / real(b[i])));
    case DO_float_fma: EACH(bits_of(fmaf(real(a[i]), real(b[i]), real(c[i]))));
    case DO_float_min: EACH(bits_of(fminf(real(a[i]), real(b[i]))));
    case DO_float_max: EACH(bits_of(fmaxf(real(a[i]), real(b[i]))));
    case DO_float_abs: EACH(a[i] & 0x7fffffff);
    case DO_float_neg: EACH(a[i] ^ 0x80000000);
    default: EACH((order_of_reals(real(a[i]), real(b[i])) & step->detail) != 0);
        // clang-format on
    }
}

static void compute(const Instruction *step, const Lanes a, const Lanes b, const Lanes c,
                    uint64_t *restrict out)
{
    const uint64_t width = (uint64_t)step->bits, all = UINT64_MAX >> (64 - width);
    const uint64_t sign = (uint64_t)step->is_signed << (width - 1);
#define NUMBER(x) ((int64_t)((((x)&all) ^ sign) - sign))
#define ORDERED(x) (((x)&all) ^ sign)
    switch (step->operation) {
    // clang-format off
    case DO_mov: EACH(a[i]);
    case DO_add: EACH(a[i] + b[i]);
    case DO_sub: EACH(a[i] - b[i]);
    case DO_mad: EACH(a[i] * b[i] + c[i]);
    case DO_mad_wide: EACH((uint64_t)NUMBER(a[i]) * (uint64_t)NUMBER(b[i]) + c[i]);
    case DO_mul_high: EACH((uint64_t)NUMBER(a[i]) * (uint64_t)NUMBER(b[i]) >> width % 64);
    case DO_div: EACH(NUMBER(b[i]) ? NUMBER(a[i]) / NUMBER(b[i]) : -1);
    case DO_rem: EACH(NUMBER(b[i]) ? NUMBER(a[i]) % NUMBER(b[i]) : -1);
    case DO_min: EACH(ORDERED(a[i]) < ORDERED(b[i]) ? a[i] : b[i]);
    case DO_max: EACH(ORDERED(a[i]) > ORDERED(b[i]) ? a[i] : b[i]);
    case DO_abs: EACH(a[i] & sign ? 0 - a[i] : a[i]);
    case DO_neg: EACH(0 - a[i]);
    case DO_and: EACH(a[i] & b[i]);
    case DO_or: EACH(a[i] | b[i]);
    case DO_xor: EACH(a[i] ^ b[i]);
    case DO_not: EACH(~a[i]);
    case DO_shl: EACH(b[i] < width ? a[i] << b[i] : 0);
    case DO_shr: EACH(sign ? (uint64_t)(NUMBER(a[i]) >> (b[i] < 63 ? b[i] : 63)) : b[i] < width ? (a[i] & all) >> b[i] : 0);
    case DO_bfe: EACH(sign ? sign_extended(a[i] >> b[i] % 64, (int)c[i]) : a[i] >> b[i] % 64 & ~(UINT64_MAX << c[i] % 64));
    case DO_funnel_left: EACH((b[i] << 32 | (a[i] & all)) << c[i] % 32 >> 32);
    case DO_funnel_right: EACH((b[i] << 32 | (a[i] & all)) >> c[i] % 32);
    case DO_popc: EACH(__builtin_popcountll(a[i]));
    case DO_clz: EACH(a[i] ? __builtin_clzll(a[i]) - 64 + step->bits : step->bits);
    case DO_setp: EACH((step->detail >> ((ORDERED(a[i]) >= ORDERED(b[i])) + (ORDERED(a[i]) > ORDERED(b[i]))) & 1));
    case DO_selp: EACH(c[i] ? a[i] : b[i]);
    case DO_extend: EACH(sign ? sign_extended(a[i], step->detail) : a[i] & UINT64_MAX >> (64 - step->detail));
    default: compute_reals(step, a, b, c, out);
        // clang-format on
    }
}

static void reduce(bool takes_least, const Lanes from, uint32_t active, Lanes out)
{
    uint64_t best = takes_least ? UINT64_MAX : 0;
    for (int i = 0; i < WARP; i++)
        best = active >> i & 1 && (from[i] < best) == takes_least ? from[i] : best;
    EACH(best);
}

void do_arithmetic(const Instruction *step, Lanes *registers, uint32_t active)
{
    const int32_t *from = step->operands;
    Lanes out;
    if (step->operation == DO_warp_min || step->operation == DO_warp_max)
        reduce(step->operation == DO_warp_min, registers[from[0]], active, out);
    else
        compute(step, registers[from[0]], registers[from[1]], registers[from[2]], out);
    uint64_t kept = step->operation == DO_mad_wide && step->bits == 32 ? UINT64_MAX
                    : step->operation == DO_mad_wide                   ? UINT32_MAX
                                                     : UINT64_MAX >> (64 - step->bits);
    uint64_t *result = registers[step->results[0]];
    if (active == UINT32_MAX) {
        for (int i = 0; i < WARP; i++)
            result[i] = out[i] & kept;
        return;
    }
    for (; active; active &= active - 1)
        result[__builtin_ctz(active)] = out[__builtin_ctz(active)] & kept;
}
