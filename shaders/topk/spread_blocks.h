// How bound.cl and filter.cl share a row out. An invocation owns a block: every so-many-th quad.
// Eight neighbouring lanes read one run of memory, and the groups take such runs in turn, so that
// every group meets winners even where those lie together.
//
// For each group, the list between the two kernels has its bound and then the best of each block.

STRUCT(Block)
{
    uint number; // of the row
    uint first_quad;
    uint quad_step;
    uint bounds_at; // of the row
    uint best_at;
    uint group; // within the row
};

FUNCTION Block find_block(ENV, uint group, uint lane)
{
    uint groups = params.groups_per_list;
    Block block;
    block.number = group / groups;
    block.group = group - block.number * groups;
    block.first_quad = (lane / 8u * groups + block.group) * 8u + lane % 8u;
    block.quad_step = groups * GROUP_SIZE;
    block.bounds_at = block.number * params.result_step;
    block.best_at = block.bounds_at + groups + block.group * GROUP_SIZE + lane;
    return block;
}
