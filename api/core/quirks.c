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

    // lavapipe (Mesa 22.3) inlines the first four words of a uniform block that decide a branch. If
    // that halves the kernel, it compiles it again for each dispatch, and never frees the result:
    // 520 KB for each run of pool_strips. If not, it gives up on that pipeline for good.
    facts->inlines_params = strstr(facts->driver, "llvmpipe") != NULL;

    // PoCL 3.1 and lavapipe generate a kernel's final code at its first launch, on a thread of
    // their own. A process that exits just then crashes in LLVM's destructors: 4 of 126 exits on
    // lavapipe. PoCL's binary also lacks that code until then, which costs 0.3 s a kernel in each
    // process. So a kernel is launched idle as it is built; if it cannot be, its first run waits.
    bool is_pocl =
        strstr(facts->driver, "Portable Computing Language") && facts->type == TAMIS_DEVICE_CPU;
    facts->compiles_at_launch = is_pocl || facts->inlines_params;

    // PoCL (3.1 to 5) caches a kernel's code once more for each wider grid, and a finished launch
    // releases the first entry with its group size. With two queues that may be another's: four
    // threads pooling growing tensors abort in pocl_release_dlhandle_cache. The width leaves out
    // the z axis, so groups go there. A required group size would add an entry of its own.
    facts->mistakes_grids = is_pocl;
    if (is_pocl)
        limits->groups_per_axis = 65534; // from 65,535 it compiles another version

    // PoCL 3.1 allocates a buffer at its first use, and aborts if it cannot: 4 GB under a limit of
    // 3.6. With CL_MEM_ALLOC_HOST_PTR it allocates at once, and returns an error.
    facts->allocates_lazily = is_pocl;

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

// PoCL 3.1 offers no device, and gives no reason, if it cannot create its cache folder.
const char *tms_hidden_driver(const Backend *backend)
{
    if (strcmp(backend->name, "opencl") != 0 || !tms_library_is_loaded("libpocl.so.2"))
        return NULL;
    return "PoCL is installed but did not start, as happens where it cannot write its cache in the "
           "home folder: set POCL_CACHE_DIR to a folder that can be written";
}
