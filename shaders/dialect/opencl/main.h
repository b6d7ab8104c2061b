// The entry point, as OpenCL C. It calls the kernel's run(ENV, group, lane) in each invocation.
// A large grid comes in several parts, so that no group is surplus. An early exit would make every
// barrier conditional, which PoCL 3.1 miscompiles. api/core/quirks.c has the reasons for MAY_IDLE,
// GROUPS_ON_Z and SPARE_LANE.

#define BIND_BUFFER(slot, name) buffer##slot + (size_t)blocks.s##slot * 256, remainders.s##slot,
#define NO_GROUP 0xffffffffu // as first_group: the launch is only there to have the kernel compiled

#ifdef GROUPS_ON_Z
#define REQUIRED_SIZE
#define GROUP_ID (get_group_id(0) + get_group_id(2))
#else
#define REQUIRED_SIZE __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define GROUP_ID get_group_id(0)
#endif

kernel REQUIRED_SIZE void KERNEL_NAME(global uchar *buffer0, global uchar *buffer1,
                                      global uchar *buffer2, global uchar *buffer3,
                                      constant uint4 *restrict page, uint4 blocks, uint4 remainders,
                                      uint params_offset, uint first_group)
{
#ifdef NO_SHARED_MEMORY
    local Shared *shared_block = 0;
#else
    local Shared shared_memory;
    local Shared *shared_block = &shared_memory;
#endif
#if defined(MAY_IDLE) && defined(NO_SHARED_MEMORY)
    if (first_group == NO_GROUP)
        return;
#endif
#if defined(SPARE_LANE) && defined(NO_SHARED_MEMORY)
    if (GROUP_SIZE == 1u && get_local_id(0) != 0)
        return;
#endif
    run(BUFFERS(BIND_BUFFER, BIND_BUFFER)(constant Params *)(page + params_offset / 16),
        shared_block, first_group + (uint)GROUP_ID, (uint)get_local_id(0));
}
