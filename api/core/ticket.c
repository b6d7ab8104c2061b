// A ticket, and the memory where its downloads land.
#include "api/core/objects.h"

#include <stdlib.h>

tamis_status tamis_ticket_create(tamis_device *device, tamis_ticket **ticket)
{
    REQUIRE_ARGUMENT(ticket);
    *ticket = NULL;
    REQUIRE_ARGUMENT(device);
    TRY(tms_device_check(device));
    tamis_ticket *created = malloc(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (tamis_ticket){1, device};
    tms_retain(device, &device->references);
    *ticket = created;
    return TAMIS_OK;
}

static void free_landing(tamis_ticket *ticket)
{
    if (ticket->landing.handle)
        backend_of(ticket->device)->buffer_destroy(ticket->device->handle, ticket->landing.handle);
    else
        free(ticket->landing.data);
    ticket->landing = (Landing){0};
    ticket->capacity = 0;
}

tamis_status tms_ticket_reserve(tamis_ticket *ticket, size_t bytes)
{
    tamis_device *device = ticket->device;
    if (ticket->capacity > 0 && bytes <= ticket->capacity)
        return TAMIS_OK;
    free_landing(ticket);
    size_t capacity = bytes / 4 * 4 + 4;
    if (backend_of(device)->landing_create)
        TRY(tms_device_note(device, backend_of(device)->landing_create(device->handle, capacity,
                                                                       &ticket->landing)));
    else
        ticket->landing.data = malloc(capacity);
    if (!ticket->landing.data)
        return OUT_OF_MEMORY();
    ticket->capacity = capacity;
    ticket->serial = tms_new_serial(device);
    return TAMIS_OK;
}

void tamis_ticket_destroy(tamis_ticket *ticket)
{
    if (!ticket || !tms_release(ticket->device, &ticket->references))
        return;
    free_landing(ticket);
    tms_device_release(ticket->device);
    free(ticket);
}
