// A kernel's buffers, as OpenCL C. Before it includes this, a kernel defines:
//   Params                the type of `params`, its parameter block
//   Shared                the type of `lds`, its shared memory, if it has any
//   BUFFERS(READ, WRITE)  its buffers, as READ(slot, name) or WRITE(slot, name)
// A function that uses any of them takes ENV first, and its caller passes env.

#ifndef Shared
#define Shared uint
#define NO_SHARED_MEMORY
#endif

#ifdef RELOAD_PARAMS
#define params (*(volatile constant Params *)params_block)
#else
#define params (*params_block)
#endif
#define lds (*shared_block)

#define READ_PARAMETER(slot, name) const global uchar *name##_bytes, uint name##_start,
#define WRITE_PARAMETER(slot, name) global uchar *name##_bytes, uint name##_start,
#define PASS_BUFFER(slot, name) name##_bytes, name##_start,
#define ENV                                  \
    BUFFERS(READ_PARAMETER, WRITE_PARAMETER) \
    constant Params *params_block, local Shared *shared_block
#define env BUFFERS(PASS_BUFFER, PASS_BUFFER) params_block, shared_block

// Assign to a PAIR or a QUAD.
#ifdef STORE_BY_CALL
#define SET_PAIR(place, value) vstore2(value, 0, (global uint *)&(place))
#define SET_QUAD(place, value) vstore4(value, 0, (global uint *)&(place))
#define SET_SHARED_PAIR(place, value) vstore2(value, 0, (local uint *)&(place))
#define SET_SHARED_QUAD(place, value) vstore4(value, 0, (local uint *)&(place))
#else
#define SET_SHARED_PAIR(place, value) ((place) = (value))
#define SET_SHARED_QUAD(place, value) ((place) = (value))
#define SET_PAIR(place, value) ((place) = (value))
#define SET_QUAD(place, value) ((place) = (value))
#endif

// An array of quads in shared memory, as words.
#define SHARED_WORD(quads, at) ((local uint *)(quads))[at]

FUNCTION uint load_element(const global uchar *from, uint bytes)
{
    if (bytes == 4u)
        return *(const global uint *)from;
    return bytes == 2u ? *(const global ushort *)from : *from;
}

FUNCTION uint4 load_aligned_four(const global uchar *from, uint bytes)
{
    if (bytes == 4u)
        return *(const global uint4 *)from;
    return bytes == 2u ? convert_uint4(*(const global ushort4 *)from)
                       : convert_uint4(*(const global uchar4 *)from);
}

FUNCTION uint4 load_four(const global uchar *base, uint bytes, uint at)
{
    const global uchar *from = base + at;
    if ((at & (4u * bytes - 1u)) == 0u)
        return load_aligned_four(from, bytes);
    return UINT4(load_element(from, bytes), load_element(from + bytes, bytes),
                 load_element(from + 2u * bytes, bytes), load_element(from + 3u * bytes, bytes));
}

FUNCTION void store_element(global uchar *to, uint bytes, uint value)
{
    if (bytes == 4u)
        *(global uint *)to = value;
    else if (bytes == 2u)
        *(global ushort *)to = (ushort)value;
    else
        *to = (uchar)value;
}

FUNCTION void store_aligned_four(global uchar *to, uint bytes, uint4 value)
{
    if (bytes == 4u)
        SET_QUAD(*(global uint4 *)to, value);
    else if (bytes == 2u)
        *(global ushort4 *)to = convert_ushort4(value);
    else
        *(global uchar4 *)to = convert_uchar4(value);
}

FUNCTION void store_four(global uchar *base, uint bytes, uint at, uint4 value)
{
    global uchar *to = base + at;
    if ((at & (4u * bytes - 1u)) == 0u) {
        store_aligned_four(to, bytes, value);
    } else {
        store_element(to, bytes, value.x);
        store_element(to + bytes, bytes, value.y);
        store_element(to + 2u * bytes, bytes, value.z);
        store_element(to + 3u * bytes, bytes, value.w);
    }
}

// The bytes from a 16-byte boundary to the start of a buffer's data.
#define START(name) name##_start

// A buffer as an array. For the cpu family only.
#define POINTER(type, name) ((global type *)(name##_bytes + name##_start))

// Words, pairs and quads, for a buffer that is known to be aligned for them.
#define WORD(name, at) POINTER(uint, name)[at]
#define PAIR(name, at) POINTER(uint2, name)[at]
#define QUAD(name, at) POINTER(uint4, name)[at]
#define WORD_AT_BYTE(name, at) (*(global uint *)(POINTER(uchar, name) + (at)))
#define QUAD_AT_BYTE(name, at) (*(global uint4 *)(POINTER(uchar, name) + (at)))

// Elements of 1, 2 or 4 bytes, in the low bits of a word; `at` counts elements. The forms for four
// neighbours make one wide access wherever the address allows it.
#define LOAD(name, bytes, at) load_element(POINTER(uchar, name) + (at) * (bytes), bytes)
#define LOAD4(name, bytes, at) load_four(name##_bytes, bytes, name##_start + (at) * (bytes))
#define STORE(name, bytes, at, value) \
    store_element(POINTER(uchar, name) + (at) * (bytes), bytes, value)
#define STORE4(name, bytes, at, value) \
    store_four(name##_bytes, bytes, name##_start + (at) * (bytes), value)

// For a kernel that has its own way with four that are not aligned.
#define IS_ALIGNED4(name, bytes, at) (((START(name) + (at) * (bytes)) & (4u * (bytes)-1u)) == 0u)
#define LOAD_ALIGNED4(name, bytes, at) \
    load_aligned_four(POINTER(uchar, name) + (at) * (bytes), bytes)
#define STORE_ALIGNED4(name, bytes, at, value) \
    store_aligned_four(POINTER(uchar, name) + (at) * (bytes), bytes, value)
