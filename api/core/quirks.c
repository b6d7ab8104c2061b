// Everything that depends on which driver a device has, with the evidence for it.
#include "api/core/drivers.h"

#include "api/base/numbers.h"

#include <string.h>

void tms_apply_quirks(DeviceFacts *facts)
{
    Limits *limits = &facts->limits;
    limits->binding_bytes = min64(limits->binding_bytes, INT64_C(1) << 31);
    // No driver reports a limit on loops. This one keeps an invocation far from any watchdog.
    limits->loop_budget = 1 << 20;

    // llvmpipe (lavapipe and rusticl, Mesa 22.3) ends all loops silently once an invocation has
    // made 65,535 passes through them in total: a loop of 100,000 was measured to run 65,535 times.
    // Planners spend the budget on their main loop; the rest is for the small ones around it.
    if (strstr(facts->name, "llvmpipe")) {
        limits->loop_budget = 48000;
        facts->emulated = true;
    }
    // rusticl on llvmpipe (Mesa 22.3) reuses a parameter that a loop's condition loaded, after the
    // loop. Lanes that left before their neighbours then see 0, from the later masked loads: top-3
    // of 129 floats was wrong, and of 160 right. Volatile loads are never reused.
    facts->reloads_params = strstr(facts->name, "llvmpipe") && strstr(facts->driver, "rusticl");

    // PoCL 3.1 generates a kernel's final code at its first launch. A binary taken before that
    // lacks it, and costs 0.3 s a kernel in every later process.
    facts->builds_on_first_run = strstr(facts->driver, "Portable Computing Language") != NULL;

    // Oclgrind reports every device type at once. It is there to check the kernels that GPUs get.
    // Version 21.10 rewrites the store of a vector that was built from its lanes, and can leave
    // `store <2 x i32> undef` in its place. It leaves calls of vstore alone.
    // Its check for uninitialised values also keeps a released buffer's record for the next buffer
    // in that place, whatever its size: it then reports, or crashes on, cases that are clean alone.
    if (strstr(facts->name, "Oclgrind"))
        facts->emulated = facts->stores_by_call = facts->keeps_buffers = true;

    if (facts->emulated)
        limits->cpu_threads = 0;
}
