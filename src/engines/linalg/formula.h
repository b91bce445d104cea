/* Scalar formulas for both devices: symmetry, tile order, Jacobi rotations, Householder reflections
 * and Cholesky pivots. */
#ifndef NF_ENGINES_LINALG_FORMULA_H
#define NF_ENGINES_LINALG_FORMULA_H

#include <float.h>

#include "engines/linalg/ops.h"

/* A vector whose squares sum to no more than this counts as zero: below it they lose digits. */
#define NF_NEGLIGIBLE_SQUARES 1e-280

NF_INLINE uint64_t nf_bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* ---- Symmetry: two mirrored entries may differ by a share of their own scale, plus a few
 * roundings of the largest entry ---- */

typedef struct nf_symmetry {
    double share, floor;
} nf_symmetry;

NF_INLINE nf_symmetry nf_symmetry_for(nf_dtype dtype, double largest) {
    const bool single = dtype == NF_FLOAT32;
    const nf_symmetry allowed = {single ? 1e-5 : 1e-10,
                                 8 * (single ? FLT_EPSILON : DBL_EPSILON) * largest};
    return allowed;
}

/* `roots` is sqrt|a_ii a_jj|. */
NF_INLINE bool nf_halves_agree(nf_symmetry allowed, double gap, double entry, double roots) {
    return fabs(gap) <= allowed.share * fmax(roots, fabs(entry)) + allowed.floor;
}

/* ---- Products: a symmetric one has only the tiles on and above the diagonal ---- */

typedef struct nf_tile_index {
    int64_t row, column;
} nf_tile_index;

NF_INLINE int64_t nf_tile_count(int64_t down, int64_t across, bool symmetric) {
    return symmetric ? across * (across + 1) / 2 : down * across;
}

NF_INLINE nf_tile_index nf_tile_place(int64_t tile, int64_t across, bool symmetric) {
    nf_tile_index place = {tile / across, tile % across};
    if (symmetric) {
        place.column = (int64_t)((sqrt(8 * (double)tile + 1) - 1) / 2);
        place.row = tile - place.column * (place.column + 1) / 2;
    }
    return place;
}

/* ---- Jacobi ---- */

typedef struct nf_block_pair {
    int low, high;
} nf_block_pair;

/* A round-robin of `blocks - 1` rounds. In each, the numbers of partners have the same sum modulo
 * that, and the block that would meet itself meets the last. */
NF_INLINE nf_block_pair nf_pair_of(int blocks, int round, int pair) {
    const int rounds = blocks - 1;
    const int middle = (round + round % 2 * rounds) / 2;
    const int one = (middle + pair) % rounds;
    const int other = pair == 0 ? rounds : (middle - pair + rounds) % rounds;
    const nf_block_pair ordered = {one < other ? one : other, one < other ? other : one};
    return ordered;
}

/* Within a pair of blocks, row i meets row i ^ turn, for each turn from this one up to NF_PAIR.
 * The turns below NF_BLOCK stay inside a block, so once a sweep is enough for them. */
NF_INLINE int nf_first_turn(int round) {
    return round == 0 ? 1 : NF_BLOCK;
}

/* The lower row of rotation `index` in a turn: it lacks the turn's highest bit. */
NF_INLINE int nf_lower_row(int index, int turn) {
    const int bit = turn >= 16 ? 16 : turn >= 8 ? 8 : turn >= 4 ? 4 : turn >= 2 ? 2 : 1;
    return index + (index & -bit);
}

/* p becomes c p - s q, and q becomes s p + c q. */
typedef struct nf_rotation {
    double c, s;
} nf_rotation;

/* To 20 bits or better. */
NF_INLINE double nf_approx_inverse_root(double value) {
#ifdef __CUDA_ARCH__
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(value));
    return value;
#else
    return 1 / sqrt(value);
#endif
}

/* A power of two near 1 / value, for a positive value. */
NF_INLINE double nf_near_inverse(double value) {
    const uint64_t exponent = (uint64_t)0x7ff << 52, two_biases = (uint64_t)0x7fe << 52;
    const uint64_t bits = two_biases - (nf_bits_of(value) & exponent);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The relative stopping rule, for rows with the inner products pp, qq and pq. Scaling puts the
 * smaller of pp and qq near 1, so that neither side leaves the range of float64. */
NF_INLINE bool nf_needs_rotation(double pp, double qq, double pq, double tolerance) {
    const double less = pp < qq ? pp : qq, more = pp < qq ? qq : pp, unit = nf_near_inverse(less);
    const bool oblique = (pq * unit) * pq > (less * unit) * (tolerance * tolerance * more);
    return oblique && less > NF_NEGLIGIBLE_SQUARES;
}

/* The smaller of the rotations that make the two rows orthogonal. */
NF_INLINE nf_rotation nf_rotation_for(double pp, double qq, double pq) {
    const double unit = nf_near_inverse(pp + qq);
    const double gap = (qq - pp) * unit, twice = (qq < pp ? -2 : 2) * pq * unit;
    const double squares = fma(gap, gap, twice * twice),
                 inverse_root = nf_approx_inverse_root(squares);
    const double half =
        inverse_root * fma(-0.25 * squares, inverse_root * inverse_root, 0.75); /* a Newton step */
    const double c_squared = fma(fabs(gap), half, 0.5),
                 inverse_c = nf_approx_inverse_root(c_squared);
    const double c = c_squared * inverse_c, s = twice * half * inverse_c;
    /* Rows go through thousands of rotations, so c^2 + s^2 must have no bias away from 1. */
    const double miss = fma(-s, s, fma(-c, c, 1.0)), lack = miss * fma(miss, 0.375, 0.5);
    const nf_rotation rotation = {fma(c, lack, c), fma(s, lack, s)};
    return rotation;
}

/* ---- QR ---- */

/* I - tau v v^T with v = (1, scale tail) takes the vector (head, tail) to (beta, 0). */
typedef struct nf_reflection {
    double beta, tau, scale;
} nf_reflection;

NF_INLINE nf_reflection nf_reflection_for(double head, double tail_squares) {
    nf_reflection reflection = {head, 0, 0};
    if (tail_squares <= NF_NEGLIGIBLE_SQUARES) return reflection;
    reflection.beta = -copysign(sqrt(fma(head, head, tail_squares)), head);
    reflection.tau = (reflection.beta - head) / reflection.beta;
    reflection.scale = 1 / (head - reflection.beta);
    return reflection;
}

/* Records reflection `step` in entry `row` of R's row and of F's column. `heads` is that column of
 * the panel, and `overlaps` holds each row's inner product with v. */
NF_INLINE void nf_record_reflection(const nf_qr_panel *panel, nf_reflection reflection, int step,
                                    int row, const double *heads, const double *overlaps) {
    double *F = nf_matrix_row(&panel->F, row), *R = nf_matrix_row(&panel->R, step);
    if (row > step) {
        R[row] = heads[row] - reflection.tau * overlaps[row];
    } else if (row == step) {
        R[row] = reflection.beta;
        F[step] = reflection.tau;
    } else {
        double sum = 0;
        for (int at = row; at < step; at++) sum += F[at] * overlaps[at];
        F[step] = -reflection.tau * sum;
    }
}

/* ---- Cholesky ---- */

#define NF_PIVOT_PLACES ((uint64_t)0xffffff)

/* The best pivot has the largest key, and 0 means none. Its last bits name the column. */
NF_INLINE uint64_t nf_pivot_key(double left, double least, int64_t column) {
    return left > least ? (nf_bits_of(left) | NF_PIVOT_PLACES) - (uint64_t)column : 0;
}

NF_INLINE int64_t nf_pivot_column(uint64_t key) {
    return key ? (int64_t)(~key & NF_PIVOT_PLACES) : -1;
}

#endif
