// Any bytes as a tuning file are refused with their place, or give rules that a plan can use.
#include "tests/fuzz/fuzz.h"

#include "api/core/tuning.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tamis_device_info device = {
        sizeof device, TAMIS_DEVICE_GPU, "vulkan:0", "vulkan", "Some GPU", "", "arm"};
    Tuning tuning = {0};
    put_file("input.tuning", data, size);
    if (tms_tuning_load(&tuning, "input.tuning", &device) != TAMIS_OK)
        REQUIRE(strstr(tamis_last_error(), "input.tuning"));
    else
        REQUIRE(tms_tuning_find(&tuning, "topk/select/row=256,k=4,")); // one is built in for Arm
    for (const TuningRule *rule = tuning.rules; rule < tuning.rules + tuning.count; rule++)
        REQUIRE(strlen(rule->shapes) < sizeof rule->shapes &&
                strlen(rule->variant) < sizeof rule->variant &&
                (rule->max_group_size == 0 || rule->max_group_size >= 32));
    tms_tuning_free(&tuning);
    return 0;
}
