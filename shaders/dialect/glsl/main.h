// The entry point, as GLSL.
void main()
{
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (group < dispatch.groups)
        run(0u, group, gl_LocalInvocationID.x);
}
