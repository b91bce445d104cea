/* One pair of blocks in a sweep of one-sided block Jacobi. For their NF_PAIR contiguous rows A, it
 * forms G = A A^T, rotates that into J G J^T, and sets A = J A in one GEMM. Part of kernels.c. */
#ifndef NF_ENGINES_LINALG_CPU_ROTATE_H
#define NF_ENGINES_LINALG_CPU_ROTATE_H

#include "engines/linalg/cpu/product.h"

typedef struct square {
    _Alignas(NF_ALIGNMENT) double at[NF_PAIR][NF_PAIR];
} square;

/* Lane l takes the value of lane l ^ turn, for a turn below NF_LANES. */
NF_ALWAYS_INLINE nf_vec swap_lanes(nf_vec value, int turn) {
#if defined(NF_SIMD_AVX512)
    return _mm512_permutexvar_pd(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) ^ _mm512_set1_epi64(turn),
                                 value);
#elif defined(NF_SIMD_AVX2)
    if (turn & 2) value = _mm256_permute2f128_pd(value, value, 1);
    return _mm256_permutevar_pd(value,
                                _mm256_set_epi64x(2, 0, 2, 0) ^ _mm256_set1_epi64x(2 * turn));
#else
    nf_vec swapped = value;
    for (int lane = 0; lane < NF_LANES; lane++) swapped[lane] = value[lane ^ turn];
    return swapped;
#endif
}

/* Without this, GCC loads the value anew for each product. */
NF_ALWAYS_INLINE nf_vec in_register(nf_vec value) {
#if defined(NF_SIMD_AVX512) || defined(NF_SIMD_AVX2)
    __asm__("" : "+v"(value));
#endif
    return value;
}

enum { DOTS_DOWN = 4, DOTS_ACROSS = NF_LANES == 8 ? 4 : 2 };

static void measure_patch(const nf_pair *pair, int top, int left, square *gram) {
    nf_vec sums[DOTS_DOWN][DOTS_ACROSS] = {{{0}}};
    double *const *down = pair->rows + top, *const *across = pair->rows + left;
    for (int64_t at = 0; at < pair->length; at += NF_LANES) {
        nf_vec others[DOTS_ACROSS];
        NF_UNROLL
        for (int j = 0; j < DOTS_ACROSS; j++) others[j] = nf_vec_load(across[j] + at);
        NF_UNROLL
        for (int i = 0; i < DOTS_DOWN; i++) {
            const nf_vec own = in_register(nf_vec_load(down[i] + at));
            NF_UNROLL
            for (int j = 0; j < DOTS_ACROSS; j++)
                sums[i][j] = nf_vec_multiply_add(own, others[j], sums[i][j]);
        }
    }
    NF_UNROLL
    for (int i = 0; i < DOTS_DOWN; i++) {
        NF_UNROLL
        for (int j = 0; j < DOTS_ACROSS; j++)
            gram->at[top + i][left + j] = gram->at[left + j][top + i] = sum_of_lanes(sums[i][j]);
    }
}

static void measure(const nf_pair *pair, square *gram) {
    const bool all = pair->round == 0;
    for (int top = 0; top < (all ? NF_PAIR : NF_BLOCK); top += DOTS_DOWN)
        for (int left = all ? top : NF_BLOCK; left < NF_PAIR; left += DOTS_ACROSS)
            measure_patch(pair, top, left, gram);
}

static void exchange_own(const nf_pair *pair, square *gram, bool keeps) {
    for (int row = 0; row < NF_PAIR; row++) {
        double *kept = pair->own[row / NF_BLOCK] + row % NF_BLOCK * NF_BLOCK;
        double *here = &gram->at[row][row / NF_BLOCK * NF_BLOCK];
        memcpy(keeps ? kept : here, keeps ? here : kept, NF_BLOCK * sizeof(double));
    }
}

typedef struct turn_plan {
    /* Column i becomes own[i] times itself, plus other[i] times column i ^ turn. */
    _Alignas(NF_ALIGNMENT) double own[NF_PAIR], other[NF_PAIR];
    double c[NF_BLOCK], s[NF_BLOCK]; /* the same for each pair of rows */
    int lower[NF_BLOCK];
} turn_plan;

static bool plan_turn(const square *gram, int turn, double tolerance, turn_plan *plan) {
    double pp[NF_BLOCK], qq[NF_BLOCK], pq[NF_BLOCK];
    bool needed[NF_BLOCK], any = false;
    for (int at = 0; at < NF_BLOCK; at++) {
        const int p = plan->lower[at] = nf_lower_row(at, turn), q = p ^ turn;
        any |= needed[at] =
            nf_needs_rotation(gram->at[p][p], gram->at[q][q], gram->at[p][q], tolerance);
        pp[at] = needed[at] ? gram->at[p][p] : 0; /* these give no rotation at all */
        qq[at] = needed[at] ? gram->at[q][q] : 1;
        pq[at] = needed[at] ? gram->at[p][q] : 0;
    }
    if (!any) return false;
    for (int at = 0; at < NF_BLOCK; at++) { /* on its own, so that it is vectorised */
        const nf_rotation rotation = nf_rotation_for(pp[at], qq[at], pq[at]);
        plan->c[at] = rotation.c;
        plan->s[at] = rotation.s;
    }
    for (int at = 0; at < NF_BLOCK; at++) {
        const int p = plan->lower[at], q = p ^ turn;
        plan->own[p] = plan->own[q] = plan->c[at];
        plan->other[p] = -plan->s[at];
        plan->other[q] = plan->s[at];
    }
    return true;
}

/* A rotation changes other cosines by their own size times its sine or the cosine that it removes.
 * So after a sweep in which all of those are tiny, none has grown by as much as a rounding. */
static bool may_disturb(const square *gram, int turn, const turn_plan *plan) {
    static const double SLIGHT = 1e-9;
    for (int at = 0; at < NF_BLOCK; at++) {
        const int p = plan->lower[at], q = p ^ turn;
        if (fabs(plan->s[at]) > SLIGHT ||
            nf_needs_rotation(gram->at[p][p], gram->at[q][q], gram->at[p][q], SLIGHT))
            return true;
    }
    return false;
}

/* Rotates the Gram matrix from both sides, in two runs of columns that meet each other. The runs
 * are one if the turn stays within a vector. */
NF_ALWAYS_INLINE void turn_columns(square *gram, int turn, const turn_plan *plan, int low,
                                   int high) {
    const int swap = turn & (NF_LANES - 1);
    const nf_vec c_low = nf_vec_load(plan->own + low), s_low = nf_vec_load(plan->other + low);
    const nf_vec c_high = nf_vec_load(plan->own + high), s_high = nf_vec_load(plan->other + high);
    for (int at = 0; at < NF_BLOCK; at++) {
        double *p = gram->at[plan->lower[at]], *q = gram->at[plan->lower[at] ^ turn];
        const nf_vec c = nf_vec_splat(plan->c[at]), s = nf_vec_splat(plan->s[at]);
        const two_rows left = rotate_two(p + low, q + low, c, s);
        const two_rows right = rotate_two(p + high, q + high, c, s);
        nf_vec_store(p + low,
                     nf_vec_multiply_add(c_low, left.p, s_low * swap_lanes(right.p, swap)));
        nf_vec_store(q + low,
                     nf_vec_multiply_add(c_low, left.q, s_low * swap_lanes(right.q, swap)));
        nf_vec_store(p + high,
                     nf_vec_multiply_add(c_high, right.p, s_high * swap_lanes(left.p, swap)));
        nf_vec_store(q + high,
                     nf_vec_multiply_add(c_high, right.q, s_high * swap_lanes(left.q, swap)));
    }
}

static void apply_turn(square *gram, square *rotation, int turn, const turn_plan *plan) {
    for (int low = 0; low < NF_PAIR; low += NF_LANES) {
        const int high = low ^ (turn & -NF_LANES);
        if (low <= high) turn_columns(gram, turn, plan, low, high);
    }
    for (int at = 0; at < NF_BLOCK; at++) {
        double *p = rotation->at[plan->lower[at]], *q = rotation->at[plan->lower[at] ^ turn];
        const nf_vec c = nf_vec_splat(plan->c[at]), s = nf_vec_splat(plan->s[at]);
        NF_UNROLL
        for (int first = 0; first < NF_PAIR; first += NF_LANES) {
            const two_rows rotated = rotate_two(p + first, q + first, c, s);
            nf_vec_store(p + first, rotated.p);
            nf_vec_store(q + first, rotated.q);
        }
    }
}

/* rows = rotation rows, for a strip of columns. `weights` is the rotation's transpose. */
NF_ALWAYS_INLINE void rotate_strip(const nf_pair *pair, const square *weights, int64_t first,
                                   int vectors) {
    _Alignas(NF_ALIGNMENT) double before[NF_PAIR * WIDTH];
    for (int row = 0; row < NF_PAIR; row++) {
        NF_UNROLL
        for (int v = 0; v < vectors; v++)
            nf_vec_store(before + row * WIDTH + v * NF_LANES,
                         nf_vec_load(pair->rows[row] + first + v * NF_LANES));
    }
    for (int top = 0; top < NF_PAIR; top += HEIGHT) {
        nf_tile_row sums[HEIGHT];
        micro_kernel((const double *)weights + top, NF_PAIR, 1, before, NF_PAIR, vectors, sums);
        NF_UNROLL
        for (int i = 0; i < HEIGHT; i++) {
            double *row = pair->rows[top + i] + first;
            nf_prefetch(row, WIDTH * sizeof *row, WIDTH * sizeof *row); /* the next strip */
            NF_UNROLL
            for (int v = 0; v < vectors; v++) nf_vec_store(row + v * NF_LANES, sums[i][v]);
        }
    }
}

static void rotate_rows(const nf_pair *pair, const square *rotation) {
    square weights;
    for (int i = 0; i < NF_PAIR; i++)
        for (int j = 0; j < NF_PAIR; j++) weights.at[j][i] = rotation->at[i][j];
    int64_t first = 0;
    for (; first + WIDTH <= pair->length; first += WIDTH)
        rotate_strip(pair, &weights, first, VECTORS);
    for (; first < pair->length; first += NF_LANES) rotate_strip(pair, &weights, first, 1);
}

/* Returns whether any two rows needed it. */
static bool take_turns(square *gram, square *rotation, int first, double tolerance,
                       bool *disturbs) {
    bool any = false;
    for (int turn = first; turn < NF_PAIR; turn++) {
        turn_plan plan;
        if (!plan_turn(gram, turn, tolerance, &plan)) continue;
        *disturbs = *disturbs || may_disturb(gram, turn, &plan);
        apply_turn(gram, rotation, turn, &plan);
        any = true;
    }
    return any;
}

static bool rotate(const nf_pair *pair) {
    square gram, rotation = {{{0}}};
    for (int at = 0; at < NF_PAIR; at++) rotation.at[at][at] = 1;
    measure(pair, &gram);
    if (pair->round > 0) exchange_own(pair, &gram, false);
    bool disturbs = false;
    const bool any =
        take_turns(&gram, &rotation, nf_first_turn(pair->round), pair->tolerance, &disturbs);
    if (disturbs && pair->neighbors)
        (void)take_turns(&gram, &rotation, 1, pair->tolerance, &disturbs);
    exchange_own(pair, &gram, true);
    if (any) rotate_rows(pair, &rotation);
    return disturbs;
}

#endif
