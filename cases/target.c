#include "cases/target.h"

bool target_open(Target *target, const tamis_device_desc *desc, Failure *failure)
{
    *target = (Target){0};
    if (succeeded(tamis_device_open(desc, &target->device), failure) &&
        succeeded(tamis_stream_create(target->device, &target->stream), failure))
        return true;
    target_close(target);
    return false;
}

void target_close(Target *target)
{
    tamis_stream_destroy(target->stream);
    tamis_device_close(target->device);
    *target = (Target){0};
}

const char *device_type_name(const tamis_device_info *info)
{
    return info->type == TAMIS_DEVICE_GPU ? "gpu" : info->type == TAMIS_DEVICE_CPU ? "cpu" : "host";
}

json_t *device_as_json(const tamis_device_info *info)
{
    return json_pack("{ss, ss, so, so, ss}", "id", info->id, "backend", info->backend, "name",
                     text_as_json(info->name), "driver", text_as_json(info->driver), "type",
                     device_type_name(info));
}
