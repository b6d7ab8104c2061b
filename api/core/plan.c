// A plan once it has been made.
#include "api/core/objects.h"

#include <stdlib.h>

void tamis_plan_destroy(tamis_plan *plan)
{
    while (plan && tms_release(plan->device, &plan->references)) {
        tamis_plan *twin = plan->for_padding;
        tms_scratch_remove_plan(plan);
        for (int i = 0; plan->pages && plan->pages[i]; i++)
            backend_of(plan->device)->buffer_destroy(plan->device->handle, plan->pages[i]);
        free(plan->pages);
        free(plan->dispatches);
        free(plan->list.launches);
        tms_device_release(plan->device);
        free(plan);
        plan = twin;
    }
}

const tamis_plan_info *tamis_plan_get_info(const tamis_plan *plan)
{
    return plan ? &plan->info : NULL;
}
