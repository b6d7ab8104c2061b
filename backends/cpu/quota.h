// The share of the processors that Linux's control groups allow a process.
#ifndef TMS_BACKENDS_CPU_QUOTA_H
#define TMS_BACKENDS_CPU_QUOTA_H

// In cores, rounded up; or INT_MAX for no limit. `groups` is a file such as /proc/self/cgroup, and
// `mount` the folder that its paths start from.
int tms_read_quota(const char *groups, const char *mount);

#endif
