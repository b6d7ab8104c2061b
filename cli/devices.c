#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>

int devices_command(int argc, char **argv)
{
    const char *json = NULL;
    const Usage usage = {
        "devices",
        "",
        0,
        0,
        "Lists the devices, or with --device the one that a selector gives.",
        "--json",
        {{"json", NULL, "print an array of id, backend, name, driver and type", &json}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    Target only = arguments.device.selector ? open_target(&arguments) : (Target){0};
    tamis_device_list *list = NULL;
    Failure failure;
    if (!only.device && !succeeded(tamis_device_list_create(&list), &failure))
        return report(&failure);

    json_t *rows = json_array();
    for (size_t i = 0;; i++) {
        const tamis_device_info *info = only.device && i == 0 ? tamis_device_get_info(only.device)
                                                              : tamis_device_list_get(list, i);
        if (!info)
            break;
        json_array_append_new(rows, device_as_json(info));
        if (!json)
            print_line(stdout, "%-10s%-6s%s (%s)", info->id, device_type_name(info), info->name,
                       info->driver);
    }
    if (json)
        print_json(json_incref(rows));
    for (size_t i = 0; !json && tamis_device_list_note(list, i); i++)
        print_line(stdout, "%s", tamis_device_list_note(list, i));
    json_decref(rows);
    tamis_device_list_destroy(list);
    target_close(&only);
    return EXIT_SUCCESS;
}
