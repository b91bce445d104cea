/* The limits of containers and schedulers, on mock trees of /proc and /sys. */
#include "core/limits.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "unit.h"

#define GROUPS "proc/self/cgroup"
#define SYS "sys/fs/cgroup/"

static const double MACHINE = 1024 * (60e6 + 4e6);

typedef struct mock_host {
    const char *name;
    double memory, cores; /* expected; a memory of 0 stands for MACHINE */
    const char *files[12][2];
} mock_host;

static mock_host HOSTS[] = {
    {"no cgroups", 0, INFINITY, {{NULL}}},
    {"v2 without limits",
     0,
     INFINITY,
     {{GROUPS, "0::/user.slice\n"},
      {SYS "user.slice/memory.max", "max\n"},
      {SYS "user.slice/cpu.max", "max 100000\n"}}},
    {"v1 without limits",
     0,
     INFINITY,
     {{GROUPS, "5:memory:/\n4:cpu,cpuacct:/\n0::/\n"},
      {SYS "memory/memory.limit_in_bytes", "9223372036854771712\n"},
      {SYS "cpu/cpu.cfs_quota_us", "-1\n"},
      {SYS "cpu/cpu.cfs_period_us", "100000\n"}}},
    {"Docker or Kubernetes on v2, in a cgroup namespace",
     1700,
     1.5,
     {{GROUPS, "0::/\n"},
      {SYS "memory.max", "2000\n"},
      {SYS "memory.stat", "anon_thp 7\nanon 200\nfile 900\nshmem 100\n"},
      {SYS "cpu.max", "75000 50000\n"}}},
    {"Docker on v1, whose mount starts at the container's group",
     1700,
     2.5,
     {{GROUPS, "7:cpuset:/other\n5:memory:/docker/1f\n4:cpuacct,cpu:/docker/1f\n"},
      {SYS "memory/memory.limit_in_bytes", "2000\n"},
      {SYS "memory/memory.stat", "rss 5\ntotal_rss_huge 7\ntotal_rss 200\ntotal_shmem 100\n"},
      {SYS "cpu/cpu.cfs_quota_us", "250000\n"},
      {SYS "cpu/cpu.cfs_period_us", "100000\n"},
      {SYS "cpu/other/cpu.cfs_quota_us", "1000\n"},
      {SYS "cpu/other/cpu.cfs_period_us", "100000\n"}}},
    {"Slurm on v2, which limits the job and not the task",
     3000,
     INFINITY,
     {{GROUPS, "0::/slurmstepd.scope/job_7/step_0/user/task_0\n"},
      {SYS "slurmstepd.scope/job_7/step_0/user/task_0/memory.max", "max\n"},
      {SYS "slurmstepd.scope/job_7/memory.max", "4000\n"},
      {SYS "slurmstepd.scope/job_7/memory.stat", "anon 1000\n"},
      {SYS "slurmstepd.scope/job_8/memory.max", "10\n"}}},
    {"Slurm on v1",
     3000,
     INFINITY,
     {{GROUPS, "9:memory:/slurm/job_7/step_0\n1:name=systemd:/slurmd.service\n"},
      {SYS "memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n"},
      {SYS "memory/slurm/job_7/memory.limit_in_bytes", "4000\n"},
      {SYS "memory/slurm/job_7/memory.stat", "total_rss 1000\n"}}},
    {"systemd, where other units have nearly filled the slice",
     500,
     0.5,
     {{GROUPS, "0::/a.slice/b:c.service\n"},
      {SYS "a.slice/b:c.service/memory.max", "2000\n"},
      {SYS "a.slice/b:c.service/cpu.max", "50000 100000\n"},
      {SYS "a.slice/memory.max", "9000\n"},
      {SYS "a.slice/memory.stat", "anon 8500\n"},
      {SYS "a.slice/cpu.max", "400000 100000\n"}}},
    {"a limit above the machine's memory, after a damaged line",
     0,
     INFINITY,
     {{GROUPS, "nonsense\n0::/\n"}, {SYS "memory.max", "900000000000\n"}}},
};

static void write_file(const char *root, const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void check_host(void **state) {
    const mock_host *host = *state;
    char root[] = "limits-XXXXXX";
    assert_non_null(mkdtemp(root));
    write_file(root, "proc/meminfo", "MemAvailable:   60000000 kB\nSwapFree:  4000000 kB\n");
    for (int at = 0; host->files[at][0]; at++)
        write_file(root, host->files[at][0], host->files[at][1]);
    const double memory = nf_host_memory_free(root), cores = nf_cpu_quota(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    if (memory != (host->memory > 0 ? host->memory : MACHINE) || cores != host->cores)
        fail_msg("%.0f bytes and %g cores", memory, cores);
}

int main(void) {
    struct CMUnitTest tests[NF_COUNT_OF(HOSTS)];
    for (size_t at = 0; at < NF_COUNT_OF(HOSTS); at++)
        tests[at] = (struct CMUnitTest){HOSTS[at].name, check_host, NULL, NULL, &HOSTS[at]};
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
