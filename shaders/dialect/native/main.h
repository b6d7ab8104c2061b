// The entry point, as a C function: a NativeEntry of backends/cpu/forms.h. With each buffer an
// argument of its own, Clang knows that a store leaves the parameters and private arrays as they
// are.

#define BIND_BUFFER(slot, name) buffer##slot, starts[slot],

void ENTRY_NAME(global uchar *buffer0, global uchar *buffer1, global uchar *buffer2,
                global uchar *buffer3, const uint starts[restrict static 4],
                constant Params block[restrict static 1], uint first_group, uint end_group)
{
    Shared memory;
    for (uint group = first_group; group < end_group; group++)
        run(BUFFERS(BIND_BUFFER, BIND_BUFFER) block, (local Shared *)(size_t)&memory, group, 0);
}
