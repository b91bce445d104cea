/* The kernel checker: runs jobs on every back end, and compares their bits with the plain
 * reference. It needs nothing but the library. */
#ifndef CHECKER_H
#define CHECKER_H

#include "core/memory.h"
#include "nearfar/nearfar.h"

/* An instruction set, or the GPU. */
typedef struct backend {
    const char *name;
    nf_context *context;
    nf_device device;
    int64_t passed, failed;
} backend;

typedef struct checker {
    backend backends[NF_ISA_COUNT + 1];
    int backend_count;
    nf_context *gpu_memory; /* an open call that lends GPU memory, or NULL */
    uint64_t random_state;
    int64_t shard, shards, cases; /* of the DTW cases, every shards-th is run */
    bool quick;
} checker;

/* From `low` to `high`, both included. */
int64_t random_between(checker *run, int64_t low, int64_t high);
bool one_in(checker *run, int64_t odds);
#define RANDOM_OF(run, array) ((array)[random_between(run, 0, (int64_t)NF_COUNT_OF(array) - 1)])

/* These end the program if they fail. */
void *allocate(int64_t count, size_t size);
void require(nf_context *context, nf_status status);

/* Memory between guard zones, with a twin on the GPU if asked for. It starts as all NaN. */
typedef struct buffer {
    void *host; /* the contents */
    void *data; /* what a job is given: the same, or the twin */
    nf_device device;
    int64_t bytes, guard;
} buffer;

buffer buffer_open(checker *run, nf_device device, int64_t bytes);
void buffer_send(const checker *run, const buffer *memory);
/* Fetches the twin, and returns whether the guard zones are whole. */
bool buffer_fetch(const checker *run, const buffer *memory);
void buffer_close(const buffer *memory); /* the twin goes with its scope */

/* One case on one back end, with settings chosen at random. A job's own struct starts with it. */
typedef struct trial {
    checker *run;
    backend *on;
    void (*print_case)(const struct trial *);
    nf_scope gpu_scope;
    bool may_run_short; /* a memory error is then not printed */
} trial;

trial trial_open(checker *run, backend *on, void (*print_case)(const trial *));
void trial_close(const trial *it);
void count_check(const trial *it, bool ok);

/* Where a caller of this back end might keep an array. The second points `view` at a new buffer. */
nf_device random_place(const trial *it);
buffer open_output(const trial *it, nf_array *view);

/* These print what is wrong, with the case, and then return false. */
bool succeeded(const trial *it, const char *job, nf_status status);
bool fail(const trial *it, const char *format, ...) NF_PRINTF(2);
bool same(const trial *it, const char *what, int64_t i, int64_t j, double got, double expected);
bool intact(const trial *it, const char *what, const buffer *memory);

void check_dtw(checker *run);
void check_rules(checker *run);
void check_clouds(checker *run);
void check_barcodes(checker *run);
void check_search(checker *run);
void check_matrix_profile(checker *run);
void check_kmeans(checker *run);
void check_mapped_kmeans(checker *run); /* a part of that job */
void check_barycenter(checker *run);
void check_paths(checker *run);
void check_linalg(checker *run);

#endif
