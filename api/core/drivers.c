#include "api/core/drivers.h"

#include "api/base/error.h"
#include "api/base/float_mode.h"
#include "api/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Where `auto` rates two devices alike, the earlier backend wins.
static const Backend *const backends[] = {
    &tms_host_backend,
#ifdef TAMIS_WITH_CPU
    &tms_cpu_backend,
#endif
#ifdef TAMIS_WITH_VULKAN
    &tms_vulkan_backend,
#endif
#ifdef TAMIS_WITH_OPENCL
    &tms_opencl_backend,
#endif
};

typedef struct {
    Driver driver;
    int count, listed; // the devices from `count` on have a refusal
    DeviceFacts facts[MAX_DRIVER_DEVICES];
} Survey;

struct tamis_device_list {
    Described devices[COUNT_OF(backends) * MAX_DRIVER_DEVICES];
    size_t count;
    char notes[COUNT_OF(backends) * MAX_DRIVER_DEVICES][512];
    size_t note_count;
};

// PoCL 3.1 shows its devices to a second thread while the first is still filling them in: of 40
// processes that each opened it on 8 threads at once, 36 crashed and the rest found no device.
static Mutex start_up_lock = UNLOCKED_MUTEX;

static tamis_status open_driver(const Backend *backend, Survey *survey, int *count)
{
    if (backend->is_in_process)
        return backend->driver_open(&survey->driver.handle, survey->facts, count);
    TRY(tms_require_drivers());
    const fenv_t callers = enter_default_float_mode();
    tms_mutex_lock(&start_up_lock);
    tamis_status status = backend->driver_open(&survey->driver.handle, survey->facts, count);
    tms_mutex_unlock(&start_up_lock);
    if (status == TAMIS_NO_DEVICE) {
        tms_found_no_driver();
        const char *reason = tms_hidden_driver(backend);
        if (reason)
            tms_set_error("%s: %s", tamis_last_error(), reason);
    }
    return leave_float_mode(&callers, status);
}

// Whether a survey's failure says nothing of what drivers there are, so that to go on without its
// backend would be a silent fallback.
static bool hides_devices(tamis_status status)
{
    return is_out_of_memory(status) || status == TAMIS_UNSUPPORTED;
}

tamis_status tms_require_usable(const DeviceFacts *facts)
{
    return facts->refusal ? UNSUPPORTED("%.100s (%.100s) is unsupported: %s", facts->name,
                                        facts->driver, facts->refusal)
                          : TAMIS_OK;
}

static tamis_status survey_backend(const Backend *backend, Survey *survey)
{
    survey->driver = (Driver){0};
    survey->count = survey->listed = 0;
    int count = 0;
    TRY(tms_blame(backend->name, open_driver(backend, survey, &count)));
    survey->driver.backend = backend;
    for (; survey->listed < count; survey->listed++) {
        DeviceFacts facts = survey->facts[survey->listed];
        facts.place = survey->listed;
        tms_apply_quirks(&facts);
        int at = facts.refusal ? survey->listed : survey->count++;
        memmove(&survey->facts[at + 1], &survey->facts[at],
                (size_t)(survey->listed - at) * sizeof facts);
        survey->facts[at] = facts;
    }
    return TAMIS_OK;
}

static const char *explain_refusal(const Survey *survey, int index)
{
    tms_blame(survey->driver.backend->name, tms_require_usable(&survey->facts[index]));
    return tamis_last_error();
}

void tms_driver_close(Driver *driver)
{
    if (driver->backend)
        driver->backend->driver_close(driver->handle);
    driver->backend = NULL;
}

void tms_describe(const Backend *backend, const DeviceFacts *facts, int index, Described *out)
{
    out->index = index;
    out->facts = *facts;
    if ((backend->is_in_process && index == 0) || index == ADOPTED)
        snprintf(out->id, sizeof out->id, "%s", backend->name);
    else
        snprintf(out->id, sizeof out->id, "%s:%d", backend->name, index);
    out->info = (tamis_device_info){sizeof out->info,     facts->type,          out->id,
                                    backend->name,        out->facts.name,      out->facts.driver,
                                    tms_vendor_of(facts), facts->imports_memory};
}

static void describe(const Survey *survey, int index, Described *out)
{
    tms_describe(survey->driver.backend, &survey->facts[index], index, out);
}

// Higher is better. An emulated device is below the host, so that `auto` never takes one.
static int rating(const DeviceFacts *facts)
{
    if (facts->refusal)
        return -1;
    if (facts->emulated)
        return 0;
    if (facts->type == TAMIS_DEVICE_GPU)
        return facts->discrete ? 4 : 3;
    return facts->type == TAMIS_DEVICE_CPU ? 2 : 1;
}

// The best device that `wanted` (NULL, an index, or a part of a name) allows, or -1.
static int best_match(const Survey *survey, const char *wanted)
{
    if (wanted && wanted[strspn(wanted, "0123456789")] == '\0') {
        long index = strtol(wanted, NULL, 10);
        if (index < survey->listed)
            return (int)index;
        // A longer number may be a model, as in "vulkan:4090".
        if (strlen(wanted) < 3)
            return -1;
    }
    int best = -1;
    for (int i = 0; i < survey->listed; i++) {
        const DeviceFacts *facts = &survey->facts[i];
        if ((!wanted || tms_answers_to(facts, wanted)) &&
            (best < 0 || rating(facts) > rating(&survey->facts[best])))
            best = i;
    }
    return best;
}

static tamis_status select_automatically(const tamis_device_desc *desc, Survey *survey,
                                         Driver *driver, Described *described)
{
    int best_rating = 0;
    for (int i = 0; i < COUNT_OF(backends); i++) {
        if (!backends[i]->is_in_process && tms_parent_found_no_gpu())
            continue;
        // The cpu device has no kernels of that family.
        if (backends[i]->execute && desc->flags & TAMIS_DEVICE_GPU_FAMILY)
            continue;
        tamis_status status = survey_backend(backends[i], survey);
        if (hides_devices(status)) {
            tms_driver_close(driver);
            return status;
        }
        bool is_broken =
            status == TAMIS_NO_DEVICE ? tms_hidden_driver(backends[i]) != NULL : status != TAMIS_OK;
        if (is_broken && desc->log)
            desc->log(desc->log_user, TAMIS_LOG_WARNING, tamis_last_error());
        for (int refused = survey->count; desc->log && refused < survey->listed; refused++)
            desc->log(desc->log_user, TAMIS_LOG_WARNING, explain_refusal(survey, refused));
        int index = best_match(survey, NULL);
        if (index >= 0 && rating(&survey->facts[index]) > best_rating) {
            best_rating = rating(&survey->facts[index]);
            describe(survey, index, described);
            tms_driver_close(driver);
            *driver = survey->driver;
        } else {
            tms_driver_close(&survey->driver);
        }
    }
    if (driver->backend->is_in_process)
        tms_found_no_gpu();
    return TAMIS_OK;
}

static tamis_status report_no_match(const Survey *survey, const char *selector)
{
    tms_set_error("no device matches \"%s\"; there is", selector);
    for (int i = 0; i < survey->listed; i++) {
        Described other;
        describe(survey, i, &other);
        tms_set_error("%s%s %s (%s, %s)", tamis_last_error(), i ? "," : "", other.id,
                      other.facts.name, other.facts.driver);
    }
    return TAMIS_NO_DEVICE;
}

static tamis_status select_by_name(const char *selector, Survey *survey, Driver *driver,
                                   Described *described)
{
    size_t length = strcspn(selector, ":");
    const char *wanted = selector[length] ? selector + length + 1 : NULL;
    const Backend *backend = NULL;
    for (int i = 0; i < COUNT_OF(backends); i++) {
        if (strlen(backends[i]->name) == length && tms_starts_with(selector, backends[i]->name))
            backend = backends[i];
    }
    static const char *const optional[] = {"cpu", "opencl", "vulkan"};
    for (int i = 0; !backend && i < COUNT_OF(optional); i++) {
        if (strlen(optional[i]) == length && tms_starts_with(selector, optional[i]))
            return FAIL(TAMIS_NO_DEVICE, "%s: this build of tamis leaves that backend out",
                        optional[i]);
    }
    if (!backend || (wanted && !wanted[0]))
        return INVALID(
            "unknown device \"%s\": use auto, cpu, host, opencl, vulkan, BACKEND:INDEX or "
            "BACKEND:TEXT",
            selector);
    TRY(survey_backend(backend, survey));
    int index = best_match(survey, wanted);
    if (index < 0) {
        tamis_status status = report_no_match(survey, selector);
        tms_driver_close(&survey->driver);
        return status;
    }
    describe(survey, index, described);
    *driver = survey->driver;
    return TAMIS_OK;
}

tamis_status tms_select_device(const tamis_device_desc *desc, Driver *driver, Described *described)
{
    const char *selector = desc->selector;
    Survey *survey = malloc(sizeof *survey);
    if (!survey)
        return OUT_OF_MEMORY();
    *driver = (Driver){0};
    tamis_status status = !selector || strcmp(selector, "auto") == 0
                              ? select_automatically(desc, survey, driver, described)
                              : select_by_name(selector, survey, driver, described);
    free(survey);
    return status;
}

static tamis_status list_devices(tamis_device_list *list, Survey *survey)
{
    for (int i = 0; i < COUNT_OF(backends); i++) {
        tamis_status status = survey_backend(backends[i], survey);
        if (hides_devices(status))
            return status;
        if (status != TAMIS_OK)
            snprintf(list->notes[list->note_count++], sizeof list->notes[0], "%s",
                     tamis_last_error());
        for (int index = 0; index < survey->count; index++) {
            if (!survey->facts[index].is_unlisted)
                describe(survey, index, &list->devices[list->count++]);
        }
        for (int refused = survey->count; refused < survey->listed; refused++)
            snprintf(list->notes[list->note_count++], sizeof list->notes[0], "%s",
                     explain_refusal(survey, refused));
        tms_driver_close(&survey->driver);
    }
    return TAMIS_OK;
}

tamis_status tamis_device_list_create(tamis_device_list **list)
{
    REQUIRE_ARGUMENT(list);
    *list = calloc(1, sizeof **list);
    Survey *survey = malloc(sizeof *survey);
    tamis_status status = *list && survey ? list_devices(*list, survey) : OUT_OF_MEMORY();
    free(survey);
    if (status != TAMIS_OK) {
        free(*list);
        *list = NULL;
    }
    return status;
}

void tamis_device_list_destroy(tamis_device_list *list)
{
    free(list);
}

const tamis_device_info *tamis_device_list_get(const tamis_device_list *list, size_t index)
{
    return list && index < list->count ? &list->devices[index].info : NULL;
}

const char *tamis_device_list_note(const tamis_device_list *list, size_t index)
{
    return list && index < list->note_count ? list->notes[index] : NULL;
}
