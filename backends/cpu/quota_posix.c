#include "backends/cpu/quota.h"

#include "api/base/numbers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { PATH_BYTES = 1024 };

// 0 where the file has no number, or is not there.
static int64_t nth_number_in(const char *folder, const char *name, int place)
{
    char path[PATH_BYTES + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *text = fgets(line, sizeof line, file);
    fclose(file);
    return text ? strtoll(text + (place ? strcspn(text, " ") : 0), NULL, 10) : 0;
}

// The tightest of a group and those that hold it, up to the first `top` bytes of its path.
static int64_t quota_up_from(char *folder, size_t top, bool is_unified)
{
    int64_t cores = INT_MAX;
    for (char *end = folder + strlen(folder); end && end >= folder + top;
         end = strrchr(folder, '/')) {
        *end = '\0';
        int64_t time = nth_number_in(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        int64_t period =
            time > 0
                ? nth_number_in(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified)
                : 0;
        cores = period > 0 ? min64(cores, divide_up(time, period)) : cores;
    }
    return cores;
}

int tms_read_quota(const char *groups, const char *mount)
{
    int64_t cores = INT_MAX;
    char line[PATH_BYTES / 2], folder[PATH_BYTES];
    FILE *file = fopen(groups, "re");
    // A line is "NUMBER:CONTROLLERS:PATH", and names no controller in version 2.
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strstr(line, ":/");
        bool is_unified = strncmp(line, "0::", 3) == 0;
        bool is_for_cpu = strstr(line, "cpu,") || strstr(line, "cpu:");
        if (!path || !(is_unified || is_for_cpu))
            continue;
        int top = snprintf(folder, PATH_BYTES / 2, "%.400s%s", mount, is_unified ? "" : "/cpu");
        snprintf(folder + top, PATH_BYTES / 2, "%s", path + 1);
        cores = min64(cores, quota_up_from(folder, (size_t)top, is_unified));
    }
    if (file)
        fclose(file);
    return (int)cores;
}
