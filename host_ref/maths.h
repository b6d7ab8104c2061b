// The exponential, sigmoid, softmax, root, sine and cosine that the manual specifies: fixed steps,
// so that every device can give the same bits. The tests hold them to the C library's. They are in
// f32, or in f64 for a file that defines IN_F64 first.
#ifndef TMS_HOST_REF_MATHS_H
#define TMS_HOST_REF_MATHS_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef IN_F64
typedef double real;
#define REAL(function) function
#define SMALLEST_NORMAL DBL_MIN
enum {
    LOWEST_POWER = -707,
    HIGHEST_POWER = 709,
    TWOS_BIAS = 1024,
    EXPONENTIAL_DEGREE = 13,
    SINE_DEGREE = 17
};
static const real log2_e = 0x1.71547652b82fep+0, two_over_pi = 0x1.45f306dc9c883p-1;
static const real ln2_parts[] = {0x1.62e42fee00000p-1, 0x1.a39ef35793c76p-33};
static const real half_pi_parts[] = {0x1.921fb54400000p+0, 0x1.0b4611a600000p-34,
                                     0x1.3198a2e037073p-69};
#else
typedef float real;
#define REAL(function) function##f
#define SMALLEST_NORMAL FLT_MIN
enum {
    LOWEST_POWER = -86,
    HIGHEST_POWER = 88,
    TWOS_BIAS = 128,
    EXPONENTIAL_DEGREE = 7,
    SINE_DEGREE = 9
};
static const real log2_e = 1.44269504f, two_over_pi = 0.636619772f;
// All parts but the last have exact products with a small integer.
static const real ln2_parts[] = {0.693359375f, -2.12194440e-4f};
static const real half_pi_parts[] = {1.5703125f, 4.837512969970703125e-4f, 7.54978995e-8f};
#endif

#define HALF ((real)0.5)
#define LARGEST_ANGLE 8192

// Some devices flush denormals, before rounding or after it. So all flush each operand and result
// up to the smallest normal number, and keep its sign.
static inline real flushed(real value)
{
    return REAL(fabs)(value) <= SMALLEST_NORMAL ? REAL(copysign)(0, value) : value;
}

// Of operands that are flushed.
static inline real plus(real a, real b)
{
    return flushed(a + b);
}

static inline real minus(real a, real b)
{
    return flushed(a - b);
}

static inline real times(real a, real b)
{
    return flushed(a * b);
}

static inline real quotient(real dividend, real divisor)
{
    real result = flushed(dividend / divisor);
    return result == 0 ? 0 : result;
}

// The terms 1/n! of a Taylor series by Horner's rule in x, from `degree` down. With a step of 2,
// their signs alternate.
static inline real series(int degree, int step, real x)
{
    int64_t factorial = 1;
    for (int n = 2; n <= degree; n++)
        factorial *= n;
    real sum = 0;
    for (int n = degree; n >= 0; n -= step) {
        sum = sum * x + (real)(step == 2 && n / 2 % 2 == 1 ? -1 : 1) / (real)factorial;
        factorial /= n < 2 ? 1 : step == 2 ? n * (n - 1) : n;
    }
    return sum;
}

// A power of two, times the Taylor series of what is left.
static inline real exponential(real x)
{
    if (!(x >= LOWEST_POWER && x <= HIGHEST_POWER))
        return x < 0 ? 0 : x * (real)INFINITY;
    int twos = (int)(x * log2_e + (TWOS_BIAS + HALF)) - TWOS_BIAS;
    real rest = (x - (real)twos * ln2_parts[0]) - (real)twos * ln2_parts[1];
    return REAL(ldexp)(series(EXPONENTIAL_DEGREE, 1, rest), twos);
}

static inline real sigmoid(real x)
{
    real small = exponential(-REAL(fabs)(x));
    return quotient(signbit(x) ? small : 1, 1 + small);
}

// exp(logit - top), with what the difference loses in rounding made up for.
static inline real softmax_weight(real logit, real top)
{
    real gap = logit - top, part = gap - logit, rough = exponential(gap);
    return rough == 0 ? 0 : rough * (1 + ((logit - (gap - part)) - (top + part)));
}

// Kahan's.
typedef struct {
    real total, over;
} Sum;

// It leaves out a weight that could not show in a total of 1.
static inline void add_weight(Sum *sum, real weight, real factor)
{
    real next = (weight < (real)0x1p-60 ? 0 : weight) * factor - sum->over,
         total = sum->total + next;
    *sum = (Sum){total, (total - sum->total) - next};
}

// By four of Newton's steps on its inverse, from a guess that halves the exponent.
static inline real root(real value)
{
    value = value < (real)0x1p-60 ? 0 : value;
#ifdef IN_F64
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (0x5fe6eb50 - (bits >> 33)) << 32;
#else
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = 0x5f3759df - (bits >> 1);
#endif
    real inverse;
    memcpy(&inverse, &bits, sizeof inverse);
    for (int step = 0; step < 4; step++)
        inverse *= -HALF * value * inverse * inverse + 3 * HALF;
    return value * inverse;
}

typedef struct {
    real x, y;
} Vector;

// (cosine, sine): some quarter turns, and the Taylor series of what is left.
static inline Vector direction_of(real angle)
{
    real rest = REAL(fabs)(angle);
    int quarters = (int)(rest * two_over_pi + HALF);
    for (int i = 0; i < 3; i++)
        rest -= (real)quarters * half_pi_parts[i];
    Vector direction = {series(SINE_DEGREE - 1, 2, rest * rest),
                        rest * series(SINE_DEGREE, 2, rest * rest)};
    for (int i = 0; i < quarters % 4; i++)
        direction = (Vector){-direction.y, direction.x};
    return (Vector){direction.x, signbit(angle) ? -direction.y : direction.y};
}

#endif
