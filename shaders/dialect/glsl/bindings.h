// A kernel's buffers, as GLSL. ../opencl/bindings.h defines the same names and describes them.
// 8 and 16-bit storage is optional in Vulkan, so narrow elements are cut out of whole words.

layout(push_constant) uniform Dispatch
{
    uvec4 remainders;
    uint groups;
    uint first_group;
}
dispatch;

layout(std140, binding = 4) uniform ParamsBlock
{
    Params params;
    layout(offset = 1008) uvec4 params_end; // of the block's slot, and all zeros: see main.h
};

#ifdef Shared
shared Shared lds;
#endif

// Buffers are global here, so the environment is an argument that nothing reads.
#define ENV uint env

// clang-format off
#define DECLARE_VIEWS(slot, name, access) \
    layout(std430, binding = slot) access buffer name##_WordView { uint name##_words[]; }; \
    layout(std430, binding = slot) access buffer name##_PairView { uvec2 name##_pairs[]; }; \
    layout(std430, binding = slot) access buffer name##_QuadView { uvec4 name##_quads[]; }; \
    uint name##_start() { return dispatch.remainders[slot]; }
// clang-format on

#define DECLARE_LOADS(name)                                                                     \
    uint name##_load(uint bytes, uint at)                                                       \
    {                                                                                           \
        uint word = name##_words[at >> 2];                                                      \
        uint part = bitfieldExtract(word, int(at & 3u) * 8, int(bytes) * 8);                    \
        return bytes == 4u ? word : part;                                                       \
    }                                                                                           \
    uvec4 name##_load_aligned4(uint bytes, uint at)                                             \
    {                                                                                           \
        if (bytes == 4u)                                                                        \
            return name##_quads[at >> 4];                                                       \
        if (bytes == 2u)                                                                        \
            return (name##_pairs[at >> 3].xxyy >> uvec4(0u, 16u, 0u, 16u)) & 0xffffu;           \
        return (uvec4(name##_words[at >> 2]) >> uvec4(0u, 8u, 16u, 24u)) & 0xffu;               \
    }                                                                                           \
    uvec4 name##_load4(uint bytes, uint at)                                                     \
    {                                                                                           \
        if ((at & (4u * bytes - 1u)) == 0u)                                                     \
            return name##_load_aligned4(bytes, at);                                             \
        return uvec4(name##_load(bytes, at), name##_load(bytes, at + bytes),                    \
                     name##_load(bytes, at + 2u * bytes), name##_load(bytes, at + 3u * bytes)); \
    }

#define DECLARE_READ(slot, name) DECLARE_VIEWS(slot, name, readonly) DECLARE_LOADS(name)

// The rest of a narrow element's word is another invocation's, or the caller's: hence the atomics.
#define DECLARE_WRITE(slot, name)                                                      \
    DECLARE_VIEWS(slot, name, )                                                        \
    DECLARE_LOADS(name)                                                                \
    void name##_store(uint bytes, uint at, uint value)                                 \
    {                                                                                  \
        if (bytes == 4u) {                                                             \
            name##_words[at >> 2] = value;                                             \
            return;                                                                    \
        }                                                                              \
        uint shift = (at & 3u) * 8u;                                                   \
        atomicAnd(name##_words[at >> 2], ~((bytes == 2u ? 0xffffu : 0xffu) << shift)); \
        atomicOr(name##_words[at >> 2], value << shift);                               \
    }                                                                                  \
    void name##_store_aligned4(uint bytes, uint at, uvec4 v)                           \
    {                                                                                  \
        if (bytes == 4u)                                                               \
            name##_quads[at >> 4] = v;                                                 \
        else if (bytes == 2u)                                                          \
            name##_pairs[at >> 3] = v.xz | v.yw << 16;                                 \
        else                                                                           \
            name##_words[at >> 2] = v.x | v.y << 8 | v.z << 16 | v.w << 24;            \
    }                                                                                  \
    void name##_store4(uint bytes, uint at, uvec4 v)                                   \
    {                                                                                  \
        if ((at & (4u * bytes - 1u)) == 0u) {                                          \
            name##_store_aligned4(bytes, at, v);                                       \
        } else {                                                                       \
            UNROLL                                                                     \
            for (uint i = 0u; i < 4u; i++)                                             \
                name##_store(bytes, at + i * bytes, v[i]);                             \
        }                                                                              \
    }

BUFFERS(DECLARE_READ, DECLARE_WRITE)

#define START(name) name##_start()
#define WORD(name, at) name##_words[(name##_start() >> 2) + (at)]
#define PAIR(name, at) name##_pairs[(name##_start() >> 3) + (at)]
#define QUAD(name, at) name##_quads[(name##_start() >> 4) + (at)]
#define LOAD(name, bytes, at) name##_load(bytes, name##_start() + (at) * (bytes))
#define LOAD4(name, bytes, at) name##_load4(bytes, name##_start() + (at) * (bytes))
#define STORE(name, bytes, at, value) name##_store(bytes, name##_start() + (at) * (bytes), value)
#define STORE4(name, bytes, at, value) name##_store4(bytes, name##_start() + (at) * (bytes), value)
#define IS_ALIGNED4(name, bytes, at) (((START(name) + (at) * (bytes)) & (4u * (bytes)-1u)) == 0u)
#define LOAD_ALIGNED4(name, bytes, at) name##_load_aligned4(bytes, name##_start() + (at) * (bytes))
#define STORE_ALIGNED4(name, bytes, at, value) \
    name##_store_aligned4(bytes, name##_start() + (at) * (bytes), value)
#define WORD_AT_BYTE(name, at) name##_words[(name##_start() + (at)) >> 2]
#define QUAD_AT_BYTE(name, at) name##_quads[(name##_start() + (at)) >> 4]
#define SET_PAIR(place, value) place = (value)
#define SET_QUAD(place, value) place = (value)
#define SET_SHARED_PAIR(place, value) place = (value)
#define SET_SHARED_QUAD(place, value) place = (value)
#define SHARED_WORD(quads, at) quads[(at) >> 2][(at)&3u]
