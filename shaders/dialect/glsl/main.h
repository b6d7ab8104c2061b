// The entry point, as GLSL.
void main()
{
    // Never true. A driver that inlines the first parameters that decide a branch finds these, and
    // gains too little to go on: see api/core/quirks.c.
    if (SPOILS_INLINING != 0u &&
        (params_end.x | params_end.y | params_end.z | params_end.w) == 0xffffffffu)
        return;
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (group < dispatch.groups)
        run(0u, dispatch.first_group + group, gl_LocalInvocationID.x);
}
