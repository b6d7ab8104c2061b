// Writes valid inputs for the fuzzers to start from, in the folders npy, cases and tuning.
#include "tests/fuzz/fuzz.h"

#include "cases/npy.h"
#include "cases/save.h"
#include "conformance/suite/suite.h"

static const char tuning[] = "tamis tuning 1\r\n# a comment\ndevice vulkan Some GPU\n"
                             "topk/select/row=256,* lanes 64\nvendor arm\n* * 128\ngeneric\n";
static const char judged[] =
    "[{\"name\": \"a\", \"op\": \"topk\", \"attrs\": {\"k\": 1}, \"inputs\": {\"x\": {\"dtype\": "
    "\"f16\", \"shape\": [2], \"data\": [\"-inf\", 0.5]}}, \"tolerance\": {\"abs\": 1, \"rel\": "
    "0}, "
    "\"expect\": {\"values\": {\"dtype\": \"f16\", \"shape\": [1], \"data\": [0.5]}}}, "
    "{\"name\": \"b\", \"op\": \"nms\", \"inputs\": {\"boxes\": {\"file\": \"x.npy\"}}, "
    "\"expect_error\": \"invalid\"}]";

int main(void)
{
    Failure failure;
    put_file("tuning/rules", tuning, strlen(tuning));
    put_file("cases/judged.json", judged, strlen(judged));
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 100; number++) {
            Case c;
            suite_case(op, number, 0, &c);
            int64_t elements = 0;
            for (int i = 0; i < MAX_CASE_TENSORS; i++)
                elements += element_count(&c.inputs[i].data.layout);
            char *path = format_text("npy/%s.npy", c.name);
            if (elements < 80)
                REQUIRE(case_save(&c, "cases", "", &failure) &&
                        npy_write(path, &c.inputs[0].data, &failure));
            free(path);
            case_free(&c);
        }
    }
    return 0;
}
