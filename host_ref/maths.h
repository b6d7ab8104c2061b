// The exponential, sigmoid, sine and cosine that the manual specifies: fixed steps in f32, so that
// every device can give the same bits. The tests hold them to the C library's.
#ifndef TMS_HOST_REF_MATHS_H
#define TMS_HOST_REF_MATHS_H

#include <float.h>
#include <math.h>

#define LARGEST_ANGLE 8192.0f

// Some devices flush denormals, before rounding or after it. So all flush each operand and result
// up to the smallest normal number, and keep its sign.
static inline float flushed(float value)
{
    return fabsf(value) <= FLT_MIN ? copysignf(0, value) : value;
}

// Of operands that are flushed.
static inline float plus(float a, float b)
{
    return flushed(a + b);
}

static inline float minus(float a, float b)
{
    return flushed(a - b);
}

static inline float times(float a, float b)
{
    return flushed(a * b);
}

static inline float quotient(float dividend, float divisor)
{
    float result = flushed(dividend / divisor);
    return result == 0 ? 0 : result;
}

// The highest power's coefficient comes first.
static inline float polynomial(const float *coefficients, int count, float x)
{
    float sum = coefficients[0];
    for (int i = 1; i < count; i++)
        sum = sum * x + coefficients[i];
    return sum;
}

// A power of two, times the Taylor series of what is left.
static inline float exponential(float x)
{
    const float series[] = {1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
    if (!(x >= -86 && x <= 88))
        return x < 0 ? 0 : x * INFINITY;
    int twos = (int)(x * 1.44269504f + 128.5f) - 128;
    float rest = (x - (float)twos * 0.693359375f) + (float)twos * 2.12194440e-4f;
    return ldexpf(polynomial(series, 8, rest), twos);
}

static inline float sigmoid(float x)
{
    float small = exponential(-fabsf(x));
    return quotient(signbit(x) ? small : 1, 1 + small);
}

typedef struct {
    float x, y;
} Vector;

// (cosine, sine): some quarter turns, and the Taylor series of what is left.
static inline Vector direction_of(float angle)
{
    const float odd[] = {1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1};
    const float even[] = {1.0f / 40320, -1.0f / 720, 1.0f / 24, -0.5f, 1};
    int quarters = (int)(fabsf(angle) * 0.636619772f + 0.5f);
    float rest = fabsf(angle) - (float)quarters * 1.5703125f;
    rest -= (float)quarters * 4.837512969970703125e-4f;
    rest -= (float)quarters * 7.54978995e-8f;
    Vector direction = {polynomial(even, 5, rest * rest), rest * polynomial(odd, 5, rest * rest)};
    for (int i = 0; i < quarters % 4; i++)
        direction = (Vector){-direction.y, direction.x};
    return (Vector){direction.x, signbit(angle) ? -direction.y : direction.y};
}

#endif
