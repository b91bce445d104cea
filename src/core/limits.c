/* A figure that is missing or unlimited is NaN here, which fmin passes over. */
#include "core/limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return NULL;
    return fopen(path, "re");
}

/* The number at `position`, from 0, after `key` at the start of a line. */
static double read_figure(const char *folder, const char *name, const char *key, int position) {
    FILE *file = open_in(folder, name);
    if (!file) return NAN;
    double figure = NAN;
    char line[128];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        char *end = line + strlen(key);
        for (int at = 0; at <= position; at++) {
            const char *start = end;
            const long long number = strtoll(start, &end, 10);
            figure = end > start && number >= 0 ? (double)number : NAN;
        }
        break;
    }
    (void)fclose(file);
    return figure;
}

/* Cached files do not count as used: the kernel drops them first. */
static double cgroup_memory_free(const char *folder, bool v1) {
    const double limit = read_figure(folder, v1 ? "memory.limit_in_bytes" : "memory.max", "", 0);
    if (!(limit < 0x1p62)) return NAN; /* reading memory.stat is slow in a large group */
    return limit - fmax(0, read_figure(folder, "memory.stat", v1 ? "total_rss " : "anon ", 0)) -
           fmax(0, read_figure(folder, "memory.stat", v1 ? "total_shmem " : "shmem ", 0));
}

static double cgroup_cores(const char *folder, bool v1) {
    if (!v1) return read_figure(folder, "cpu.max", "", 0) / read_figure(folder, "cpu.max", "", 1);
    return read_figure(folder, "cpu.cfs_quota_us", "", 0) /
           read_figure(folder, "cpu.cfs_period_us", "", 0);
}

static bool lists(char *names, const char *name) {
    while (names)
        if (strcmp(strsep(&names, ","), name) == 0) return true;
    return false;
}

/* Over this process's cgroup and its ancestors, whose limits all hold. In a container the mount
 * may start at the process's own group; the folders below it are then missing. */
static double least_of_cgroups(const char *root, const char *controller,
                               double (*figure_of)(const char *folder, bool v1)) {
    double least = INFINITY;
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups) return least;
    char line[PATH_MAX], folder[2 * PATH_MAX];
    while (fgets(line, sizeof line, groups)) { /* ID:CONTROLLERS:PATH, with no controllers in v2 */
        char *path = line;
        (void)strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        const bool v1 = *controllers;
        if (v1 && !lists(controllers, controller)) continue;
        path[strcspn(path, "\n")] = '\0';
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                           v1 ? controller : "", path);
            least = fmin(least, figure_of(folder, v1));
        }
    }
    (void)fclose(groups);
    return least;
}

static double ulimit_free(const char *root, const char *limit, const char *used) {
    return read_figure(root, "proc/self/limits", limit, 0) -
           1024 * read_figure(root, "proc/self/status", used, 0);
}

double nf_host_memory_free(const char *root) {
    const double machine = 1024 * (read_figure(root, "proc/meminfo", "MemAvailable:", 0) +
                                   fmax(0, read_figure(root, "proc/meminfo", "SwapFree:", 0)));
    const double process = fmin(ulimit_free(root, "Max address space", "VmSize:"),
                                ulimit_free(root, "Max data size", "VmData:"));
    const double group = least_of_cgroups(root, "memory", cgroup_memory_free);
    return fmax(0, fmin(fmin(machine, process), group));
}

double nf_cpu_quota(const char *root) {
    return least_of_cgroups(root, "cpu", cgroup_cores);
}
