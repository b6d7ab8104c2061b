// A box for each invocation, in shared memory: see chunk.h.
STRUCT(Chunk)
{
    float4 corners[GROUP_SIZE];
    uint group_lows[GROUP_SIZE];
    uint group_highs[GROUP_SIZE];
    uint places[GROUP_SIZE];
};
