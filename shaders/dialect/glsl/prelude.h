// The kernel language, as GLSL. ../opencl/prelude.h defines the same names and describes them.
#ifndef TMS_SHADERS_PRELUDE_H
#define TMS_SHADERS_PRELUDE_H
#extension GL_EXT_control_flow_attributes : require

layout(constant_id = 6) const uint GROUP_SIZE = 64u;
layout(local_size_x_id = 7) in;
layout(constant_id = 8) const uint SPOILS_INLINING = 0u;

#define CONSTANT(slot, name) layout(constant_id = slot) const uint name = 1u;
#define STRUCT(name) struct name
#define FUNCTION
#define UNROLL [[unroll]]
#define EXACT precise

#define uint2 uvec2
#define uint4 uvec4
#define float2 vec2
#define float4 vec4
#define UINT2 uvec2
#define UINT4 uvec4
#define FLOAT2 vec2
#define FLOAT4 vec4

#define APART(lane) (lane)

#define to_uint(value) uint(value)
#define to_int(value) int(value)
#define to_float(value) float(value)
#define as_uint floatBitsToUint
#define as_uint4 floatBitsToUint
#define as_float uintBitsToFloat
#define as_float4 uintBitsToFloat

#define double2 dvec2
#define double4 dvec4
#define DOUBLE2 dvec2
#define DOUBLE4 dvec4
#define to_double(value) double(value)
#define double_of_words packDouble2x32
#define words_of_double unpackDouble2x32

#define popcount(bits) uint(bitCount(bits))
#define clz(bits) uint(31 - findMSB(bits))
#define any_bit(quad) ((quad) != uvec4(0u))
#define fmin min
#define fmax max
#define fabs abs

#define atomic_add_to atomicAdd
#define atomic_and_with atomicAnd
#define atomic_or_with atomicOr
#define atomic_raise_to atomicMax

void group_barrier()
{
    memoryBarrierShared();
    barrier();
}

#define barrier_after_reads group_barrier

uint mul_hi(uint a, uint b)
{
    uint high, low;
    umulExtended(a, b, high, low);
    return high;
}

#endif
