#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5, BINDINGS = 4, CONSTANTS = 6, PARAMS_BYTES = 1024 };

typedef struct {
    const char *name, *type;
    size_t element_bytes, bytes;
    size_t first, count;           // the elements of the tensor; every other byte must stay POISON
    const unsigned char *contents; // of the tensor; NULL leaves it POISON
    const unsigned char *expected; // NULL for scratch
    const double *slack;           // for each element; NULL if its bits must match
} Buffer;

typedef struct {
    const char *name;
    uint32_t group_size, constants[CONSTANTS];
    const char *source, *options; // for OpenCL
    const uint32_t *spirv;        // for Vulkan
    size_t spirv_bytes;
} Kernel;

typedef struct {
    int buffer;
    size_t offset, size;
    uint32_t remainder; // bytes from the offset to the data
} Binding;

typedef struct {
    const Kernel *kernel;
    uint32_t groups, first_group, grid[2];
    Binding bindings[BINDINGS];
    uint32_t params[PARAMS_BYTES / 4];
} Launch;

// Defined below, with the launches in their order.
extern const char device_name[];
extern const Buffer buffers[];
extern const Launch launches[];
extern const int buffer_count, launch_count;

#define CHECK(call) require((long)(call), #call)

static void require(long code, const char *what)
{
    if (code != 0) {
        fprintf(stderr, "%s failed with %ld\n", what, code);
        exit(2);
    }
}

static void fill_buffer(const Buffer *buffer, unsigned char *data)
{
    memset(data, POISON, buffer->bytes);
    if (buffer->contents)
        memcpy(data + buffer->first * buffer->element_bytes, buffer->contents,
               buffer->count * buffer->element_bytes);
}

// Of any float.
static double number_of(const Buffer *buffer, uint64_t bits)
{
    if (buffer->element_bytes == 8) {
        double number;
        memcpy(&number, &bits, sizeof number);
        return number;
    }
    int fraction_bits = buffer->element_bytes == 4 ? 23 : buffer->type[0] == 'f' ? 10 : 7;
    int sign_bit = 8 * (int)buffer->element_bytes - 1, top = (1 << (sign_bit - fraction_bits)) - 1;
    int exponent = (int)(bits >> fraction_bits) & top;
    double one = (double)(1 << fraction_bits),
           fraction = (double)(bits & ((1u << fraction_bits) - 1));
    double magnitude = exponent == top ? (fraction > 0 ? NAN : INFINITY)
                                       : ldexp(fraction / one + (exponent > 0),
                                               exponent + (exponent == 0) - top / 2);
    return bits >> sign_bit ? -magnitude : magnitude;
}

// Prints the first element that is wrong, and returns 1 if there is one.
static int judge_buffer(const Buffer *buffer, const unsigned char *data)
{
    size_t size = buffer->element_bytes;
    for (size_t at = 0; at < buffer->bytes / size; at++) {
        size_t i = at - buffer->first;
        uint64_t got = 0, wanted = 0;
        if (i < buffer->count && !buffer->expected)
            continue;
        memcpy(&got, data + at * size, size);
        memset(&wanted, POISON, size);
        if (i < buffer->count)
            memcpy(&wanted, buffer->expected + i * size, size);
        if (i < buffer->count && buffer->slack && got != wanted) {
            double a = number_of(buffer, got), b = number_of(buffer, wanted);
            got = (isnan(a) && isnan(b)) || fabs(a - b) <= buffer->slack[i] ? wanted : got;
        }
        if (got != wanted) {
            printf("FAIL: element %lld of %s, which has %zu of type %s, is 0x%llx but should be "
                   "0x%llx\n",
                   (long long)at - (long long)buffer->first, buffer->name, buffer->count,
                   buffer->type, (unsigned long long)got, (unsigned long long)wanted);
            return 1;
        }
    }
    return 0;
}
