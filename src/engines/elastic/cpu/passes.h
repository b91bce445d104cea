/* The inner loop of lanes.c: a front of rows crosses the matrices of a vector of pairs. */
#ifndef NF_ENGINES_ELASTIC_CPU_PASSES_H
#define NF_ENGINES_ELASTIC_CPU_PASSES_H

#include "engines/elastic/cpu/cell.h"
#include "engines/elastic/cpu/kernels.h"

/* An edge of a pass is upright, or slants with the band by a column a row. */
typedef struct pass {
    /* For GENERAL alone, whose lanes may have bands of their own. */
    nf_vec low, high;
    nf_band shared; /* inside the band of every lane */

    const nf_vec *x;       /* the first row's sample */
    const nf_real *lone_x; /* or, with one channel, a whole series that serves every lane */
    int64_t first_row;
    const nf_vec *y;     /* column 0; a slanting edge reaches into the infinite margins */
    nf_vec *sums;        /* those of the row above, which those of the last row replace */
    int64_t first, last; /* the first row's columns */
    int64_t repeats;     /* passes of this shape, each below the last */
    int64_t channels;
    nf_real penalty;
    bool left_slants, right_slants;
} pass;

/* Edges are unrolled, so only some heights have code for slanting ones, or for every flavor. */
#define IS_MAIN_HEIGHT(height) ((height) == NF_DTW_ROWS || ((height) & ((height)-1)) == 0)
enum { GENERAL_ROWS = NF_DTW_ROWS < 4 ? NF_DTW_ROWS : 4 };

NF_ALWAYS_INLINE bool has_pass(flavor kind, int height, bool slants) {
    if (height > (kind == GENERAL ? GENERAL_ROWS : NF_DTW_ROWS)) return false;
    return IS_MAIN_HEIGHT(height) || (kind == PLAIN && !slants);
}

/* The fewest columns in which the whole front gets under way before its first row ends. */
NF_ALWAYS_INLINE int least_width(int height, bool left_slants) {
    return (height - 1) * (1 + left_slants);
}

/* Where row 0 is. */
typedef struct cursor {
    const nf_vec *y;
    nf_vec *sums;
} cursor;

NF_ALWAYS_INLINE void keep_to_own_bands(const pass *job, front *rows, int height, int from, int to,
                                        int64_t column) {
    const int64_t offset = column - job->first_row; /* j - i; it falls by 2 a row */
    if (offset - 2 * (int64_t)(to - 1) >= job->shared.low && offset <= job->shared.high) return;
    const nf_vec offsets = nf_vec_splat((nf_real)offset);
    EACH_ROW(row, height) {
        if (row < from || row >= to) continue;
        rows->latest[row] = nf_vec_within(offsets - (nf_real)(2 * row), job->low, job->high,
                                          rows->latest[row], nf_vec_splat(NF_REAL_INFINITY));
    }
}

NF_ALWAYS_INLINE void step(flavor kind, const pass *job, front *rows, int height, cursor *at,
                           int from, int to) {
    /* Otherwise GCC carries samples of y from step to step, and spills them. */
    __asm__ volatile("" : "+r"(at->y));
    advance(rows, height, from, to, from == 0 ? *at->sums : nf_vec_splat(NF_REAL_INFINITY), job->x,
            at->y);
    if (kind == GENERAL) keep_to_own_bands(job, rows, height, from, to, at->sums - job->sums);
    if (to == height) at->sums[1 - to] = rows->latest[to - 1];
    at->y += rows->channels;
    at->sums++;
}

/* Rows join, and later leave, one every `gap` steps. */
NF_ALWAYS_INLINE void enter(flavor kind, const pass *job, front *rows, int height, cursor *at,
                            int gap) {
    NF_UNROLL for (int turn = 0; turn < (height - 1) * gap; turn++) {
        step(kind, job, rows, height, at, 0, turn / gap + 1);
    }
}

NF_ALWAYS_INLINE void leave(flavor kind, const pass *job, front *rows, int height, cursor *at,
                            int gap) {
    NF_UNROLL for (int turn = 0; turn < (height - 1) * gap; turn++) {
        step(kind, job, rows, height, at, turn / gap + 1, height);
    }
}

NF_ALWAYS_INLINE void run_pass(flavor kind, bool absolute, int height, const pass *job) {
    front rows = {
        .absolute = absolute,
        .penalized = kind != PLAIN,
        .channels = kind == GENERAL ? job->channels : 1,
        .penalty = nf_vec_splat(job->penalty),
    };
    cursor at = {job->y + job->first * rows.channels, job->sums + job->first};
    const nf_vec *const last = job->sums + job->last;
    if (kind != GENERAL && job->lone_x) {
        EACH_ROW(row, height) rows.x[row] = nf_vec_splat(job->lone_x[job->first_row + row]);
    } else {
        EACH_ROW(row, height) rows.x[row] = job->x[row * rows.channels];
    }
    EACH_ROW(row, height) {
        rows.latest[row] = rows.diagonal[row] = nf_vec_splat(NF_REAL_INFINITY);
    }
    rows.diagonal[0] = at.sums[-1];

    if (IS_MAIN_HEIGHT(height) && job->left_slants)
        enter(kind, job, &rows, height, &at, 2);
    else
        enter(kind, job, &rows, height, &at, 1);
    /* In two steps the registers swap roles and swap back, so none is copied. */
    while (kind != GENERAL && at.sums < last) {
        step(kind, job, &rows, height, &at, 0, height);
        step(kind, job, &rows, height, &at, 0, height);
    }
    while (at.sums <= last) {
        step(kind, job, &rows, height, &at, 0, height);
        if (kind != GENERAL) break;
    }
    if (IS_MAIN_HEIGHT(height) && job->right_slants)
        leave(kind, job, &rows, height, &at, 2);
    else
        leave(kind, job, &rows, height, &at, 1);
}

NF_ALWAYS_INLINE void repeat_pass(flavor kind, bool absolute, int height, const pass *first) {
    if (!has_pass(kind, height, false)) return;
    pass job = *first;
    do {
        run_pass(kind, absolute, height, &job);
        job.sums[-1] = nf_vec_splat(NF_REAL_INFINITY); /* only the first row has a corner */
        job.x += height * (kind == GENERAL ? job.channels : 1);
        job.first_row += height;
        job.first += job.left_slants ? height : 0;
        job.last += job.right_slants ? height : 0;
    } while (--job.repeats > 0);
}

/* clang-format off */
#define DEFINE_PASS(kind, absolute, height)                                                        \
    static void pass_##kind##_##absolute##_##height(const pass *job) {                             \
        repeat_pass(kind, absolute, height, job);                                                  \
    }
#define NAME_PASS(kind, absolute, height)                                                          \
    [kind][absolute][height] = pass_##kind##_##absolute##_##height,
enum { GREATEST_HEIGHT = 10 };
#define EACH_HEIGHT(F, ...)                                                                        \
    F(__VA_ARGS__, 1) F(__VA_ARGS__, 2) F(__VA_ARGS__, 3) F(__VA_ARGS__, 4) F(__VA_ARGS__, 5)      \
    F(__VA_ARGS__, 6) F(__VA_ARGS__, 7) F(__VA_ARGS__, 8) F(__VA_ARGS__, 9) F(__VA_ARGS__, 10)
#define EACH_COST(F, kind) EACH_HEIGHT(F, kind, 0) EACH_HEIGHT(F, kind, 1)
#define EACH_PASS(F) EACH_COST(F, PLAIN) EACH_COST(F, PENALIZED) EACH_COST(F, GENERAL)
/* clang-format on */

EACH_PASS(DEFINE_PASS)

/* By flavor, absolute cost and height, where has_pass says so. */
typedef void (*pass_function)(const pass *job);
static const pass_function passes[FLAVOR_COUNT][2][GREATEST_HEIGHT + 1] = {EACH_PASS(NAME_PASS)};

#endif
