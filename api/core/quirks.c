// Everything that depends on which driver a device has, with the evidence for it.
#include "api/core/drivers.h"

#include "api/base/numbers.h"

#include <stdlib.h>
#include <string.h>

#define VERSION(major, minor, patch) ((major)*1000000L + (minor)*1000L + (patch))

// Of a driver whose description has "NAME 1.2.3". It is 0 for any other.
static long version_of(const DeviceFacts *facts, const char *name)
{
    const char *at = strstr(facts->driver, name);
    if (!at)
        return 0;
    char *end;
    long major = strtol(at + strlen(name), &end, 10);
    long minor = *end == '.' ? strtol(end + 1, &end, 10) : 0;
    return VERSION(major, minor, *end == '.' ? strtol(end + 1, &end, 10) : 0);
}

// No driver reports its speed or its watchdog. PCs are taken to be some times faster than a slow
// phone, and their watchdogs allow 2 s where a phone's may allow 0.5.
static int64_t choose_batch_steps(const DeviceFacts *facts)
{
    const char *vendor = tms_vendor_of(facts);
    bool is_pc = (facts->type == TAMIS_DEVICE_CPU && !facts->emulated) ||
                 strcmp(vendor, "amd") == 0 || strcmp(vendor, "intel") == 0;
    return (int64_t)SLOW_PHONE_STEPS * (facts->discrete ? 8 : is_pc ? 4 : 1);
}

static void correct_moltenvk(DeviceFacts *facts)
{
    long version = version_of(facts, "MoltenVK");
    // Shared arrays that a specialization constant sizes keep their default size there, which most
    // of our kernels with a barrier then overrun.
    if (version < VERSION(1, 3, 0))
        facts->refusal = "MoltenVK before 1.3.0 gives shared memory the wrong size; update it";
    // Subgroup arithmetic is advertised there, and gives wrong results.
    if (version < VERSION(1, 4, 2) && strcmp(tms_vendor_of(facts), "intel") == 0)
        facts->limits.has_subgroups = false;
}

static void correct_llvmpipe(DeviceFacts *facts)
{
    facts->emulated = true;
    // llvmpipe (lavapipe and rusticl, Mesa 22.3) ends all loops silently once an invocation has
    // made 65,535 passes through them in total: a loop of 100,000 was measured to run 65,535 times.
    // Planners spend the budget on their main loop; the rest is for the small ones around it.
    // From Mesa 25.0 it makes all 2^20 passes of the probe.
    if (max64(version_of(facts, "Mesa"), version_of(facts, "rusticl")) < VERSION(25, 0, 0))
        facts->limits.loop_budget = 48000;

    // rusticl on llvmpipe (Mesa 22.3) reuses a parameter that a loop's condition loaded, after the
    // loop. Lanes that left before their neighbours then see 0, from the later masked loads: top-3
    // of 129 floats was wrong, and of 160 right. Volatile loads are never reused.
    facts->reloads_params = strstr(facts->driver, "rusticl") != NULL;

    // lavapipe (Mesa 22.3) inlines the first four words of a uniform block that decide a branch. If
    // that halves the kernel, it compiles it again for each dispatch, and never frees the result:
    // 520 KB for each run of pool_strips. If not, it gives up on that pipeline for good.
    facts->inlines_params = facts->vendor_id != 0; // which only Vulkan gives
}

void tms_apply_quirks(DeviceFacts *facts)
{
    Limits *limits = &facts->limits;
    limits->binding_bytes = min64(limits->binding_bytes, INT64_C(1) << 31);
    limits->loop_budget = 1 << 20; // no driver reports one, and the probes try this many
    if (strstr(facts->name, "llvmpipe"))
        correct_llvmpipe(facts);
    if (strstr(facts->driver, "MoltenVK"))
        correct_moltenvk(facts);

    // A group with a barrier must fit the registers of one core, and an Adreno 702 has few: groups
    // of 256 get 12 each. Under Turnip 59 forms of our kernels spill there, and with groups of 32
    // none.
    if (strstr(facts->name, "Adreno (TM) 702"))
        limits->group_size = min64(limits->group_size, 32);

    // Under PanVK, strips that average or keep indices spill up to 24 registers, and tiles none.
    const char *vendor = tms_vendor_of(facts);
    limits->has_few_registers = strcmp(vendor, "arm") == 0 || strstr(facts->name, "V3D");

    // PanVK (Mesa 26) makes a dozen loops of each subgroup reduction. Top-8 by subgroups then has
    // 65 loops and spills, where the kernel that takes its place has neither.
    if (strstr(facts->driver, "panvk"))
        limits->has_subgroups = false;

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

    // PoCL 7.1 miscompiles some kernels for groups of one: RoIAlign writes past its output. Its
    // code for other sizes is right, so such a group gets a second lane, which does nothing.
    facts->mistakes_lone_lanes = is_pocl && version_of(facts, "Language") >= VERSION(7, 0, 0);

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

    // OpenCL 1.2 has no way to ask.
    if (limits->subgroup_size == 0)
        limits->subgroup_size = strcmp(vendor, "amd") == 0 ? 64 : 32;

    if (facts->emulated) {
        limits->family = TAMIS_FAMILY_GPU;
        facts->imports_memory = false;
    }
    limits->is_wide = facts->discrete;
    limits->batch_steps = choose_batch_steps(facts);
}

// PoCL 3.1 offers no device, and gives no reason, if it cannot create its cache folder.
const char *tms_hidden_driver(const Backend *backend)
{
    if (strcmp(backend->name, "opencl") != 0 || !tms_library_is_loaded("libpocl.so.2"))
        return NULL;
    return "PoCL is installed but did not start, as happens where it cannot write its cache in the "
           "home folder: set POCL_CACHE_DIR to a folder that can be written";
}
