// Descriptions from programs built against older and newer headers.
#include "tests/support/support.h"

#include "api/base/import.h"

static tamis_status infer_topk(const void *desc, tamis_layout outputs[2])
{
    return tamis_infer(TAMIS_OP_TOPK, desc, &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 4, 5), 1,
                       outputs, 2);
}

Test(import, a_shorter_description_gets_zeros)
{
    // A struct that gained `second` in a later release, from a program built before that.
    struct {
        uint32_t struct_size, first, second;
    } theirs = {8, 1, 0xdead}, ours = {9, 9, 9};
    ASSERT_OK(tms_import(&ours, sizeof ours, 8, &theirs));
    EXPECT_ELEMENTS(&ours, uint32_t, sizeof ours, 1, 0);
}

Test(import, a_longer_description_must_leave_its_new_fields_zero)
{
    struct {
        tamis_topk_desc known;
        int64_t newer;
    } desc = {{sizeof desc, .k = 2}, 0};
    tamis_layout outputs[2];
    ASSERT_OK(infer_topk(&desc, outputs));
    desc.newer = 1;
    EXPECT_ERROR(infer_topk(&desc, outputs), TAMIS_UNSUPPORTED, "knows only the first");
}

Test(import, the_size_must_be_set)
{
    tamis_layout outputs[2];
    EXPECT_INVALID(infer_topk(&(tamis_topk_desc){.k = 2}, outputs), "struct_size is 0");
    EXPECT_INVALID(infer_topk(&(tamis_topk_desc){sizeof(void *), .k = 2}, outputs),
                   "struct_size is");
    EXPECT_INVALID(infer_topk(&(tamis_topk_desc){1 << 20, .k = 2}, outputs),
                   "struct_size is 1048576");
}
