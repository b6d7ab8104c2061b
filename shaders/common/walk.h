// From a flat position in the index space params.walk (innermost axis first) to four offsets.

FUNCTION uint4 walk_to(ENV, uint position)
{
    uint4 offsets = UINT4(0u, 0u, 0u, 0u);
    for (uint i = 0u; i < params.walk_rank; i++) {
        WalkAxis axis = params.walk[i];
        uint outer = divide(position, axis.size);
        uint coordinate = position - outer * axis.size.value;
        offsets += coordinate * UINT4(axis.stride_x, axis.stride_y, axis.stride_z, axis.stride_w);
        position = outer;
    }
    return offsets;
}
