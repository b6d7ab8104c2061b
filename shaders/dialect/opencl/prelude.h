// The kernel language, as OpenCL C: the common subset of OpenCL C and GLSL, with these names.
// GROUP_SIZE and CONSTANT_0 onwards come from the build options.
#pragma OPENCL FP_CONTRACT OFF
#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

// Fixed when the driver builds the kernel. Test these with `if`, never with `#if`: in GLSL they
// are specialization constants, which the preprocessor reads as 0. Their names start with SPEC_.
#define CONSTANT(slot, name) enum { name = CONSTANT_##slot };

#define STRUCT(name)          \
    typedef struct name name; \
    struct name
#define FUNCTION static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
// Marks a float that is computed as written, with one rounding for each operation. Every sum and
// product needs it, and none may be in a loop that glslc unrolls: see cmake/NothingFused.cmake.
#define EXACT

#ifdef STORE_BY_CALL
// Out of line, the lanes of other vectors cannot become a shuffle with undefined lanes.
__attribute__((noinline)) static uint2 UINT2(uint x, uint y)
{
    return (uint2)(x, y);
}

__attribute__((noinline)) static uint4 UINT4(uint x, uint y, uint z, uint w)
{
    return (uint4)(x, y, z, w);
}

__attribute__((noinline)) static float4 FLOAT4(float x, float y, float z, float w)
{
    return (float4)(x, y, z, w);
}

// For a lane of a vector: what is done with it cannot become an operation on the whole vector.
#define APART(lane)                                \
    ({                                             \
        volatile __typeof__(lane) apart_ = (lane); \
        apart_;                                    \
    })
#else
#define APART(lane) (lane)
#define UINT2(x, y) ((uint2)(x, y))
#define UINT4(x, y, z, w) ((uint4)(x, y, z, w))
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#endif

#define FLOAT2(x, y) ((float2)(x, y))

#define to_uint(value) ((uint)(value))
#define to_int(value) ((int)(value))
#define to_float(value) ((float)(value))

// For kernels that include common/doubles.h. The words of an f64 are (low, high).
#define DOUBLE2(x, y) ((double2)(x, y))
#define DOUBLE4(x, y, z, w) ((double4)(x, y, z, w))
#define to_double(value) ((double)(value))
#define double_of_words as_double
#define words_of_double as_uint2

#define any_bit(quad) (any((quad) != 0u) != 0)

#define atomic_add_to(word, value) atomic_add(&(word), value)
#define atomic_and_with(word, value) atomic_and(&(word), value)
#define atomic_or_with(word, value) atomic_or(&(word), value)
#define atomic_raise_to(word, value) atomic_max(&(word), value)

// For the cpu family: whether a long loop may give up, as its results will be dropped.
#define is_interrupted() false

// Orders shared memory only.
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
// After it, a group may also overwrite what it has read of a buffer.
#define barrier_after_reads() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
