/* Template: the kernels' own arithmetic, in independent chains that stay in registers. */
#include "ceiling.h"
#include "engines/elastic/cpu/cell.h"

/* Makes the compiler forget a value, at no cost, so that it can neither hoist nor drop work. */
#if defined(__x86_64__)
#define FORGET(value) __asm__ volatile("" : "+v"(value))
#elif defined(__aarch64__)
#define FORGET(value) __asm__ volatile("" : "+w"(value))
#else
#define FORGET(value) __asm__ volatile("" : "+m"(value))
#endif

enum { SHAPES = 3, FEWEST_CHAINS = 6, MOST_CHAINS = NF_VECTOR_BYTES == 64 ? 16 : 10 };

NF_ALWAYS_INLINE double run_chains(bool absolute, int chains, int64_t turns) {
    nf_vec sums[MOST_CHAINS], x = nf_vec_splat(1), y = nf_vec_splat(2), other = nf_vec_splat(3);
    NF_UNROLL for (int chain = 0; chain < chains; chain++) sums[chain] = nf_vec_splat(0);
    for (int64_t turn = 0; turn < turns; turn++) {
        NF_UNROLL for (int chain = 0; chain < chains; chain++) {
            FORGET(y);
            sums[chain] = add_cost(absolute, best_predecessor(other, y, sums[chain]), x - y);
            FORGET(sums[chain]);
        }
    }
    return (double)turns * chains * NF_LANES;
}

NF_ALWAYS_INLINE double run_shape(int shape, bool absolute, int64_t turns) {
    if (shape == 0) return run_chains(absolute, FEWEST_CHAINS, turns);
    if (shape == 1) return run_chains(absolute, (FEWEST_CHAINS + MOST_CHAINS) / 2, turns);
    return run_chains(absolute, MOST_CHAINS, turns);
}

static double dtw(int shape, bool absolute, int64_t turns) {
    return absolute ? run_shape(shape, true, turns) : run_shape(shape, false, turns);
}

NF_ALWAYS_INLINE double relax_chains(int chains, int64_t turns) {
    nf_vec least[MOST_CHAINS], there = nf_vec_splat(1), onward = nf_vec_splat(2);
    NF_UNROLL for (int chain = 0; chain < chains; chain++) least[chain] = nf_vec_splat(4);
    for (int64_t turn = 0; turn < turns; turn++) {
        NF_UNROLL for (int chain = 0; chain < chains; chain++) {
            FORGET(there);
            least[chain] = nf_vec_min(least[chain], there + onward);
            FORGET(least[chain]);
        }
    }
    return (double)turns * chains * NF_LANES;
}

/* An FMA overwrites an operand, so each sum is a chain too, and two share a minimum. */
static double relax_by_fma(int64_t turns) {
    nf_vec sums[MOST_CHAINS], least[MOST_CHAINS / 2], one = nf_vec_splat(1);
    NF_UNROLL for (int chain = 0; chain < MOST_CHAINS; chain++) sums[chain] = least[chain / 2] =
        one;
    FORGET(one);
    for (int64_t turn = 0; turn < turns; turn++) {
        NF_UNROLL for (int chain = 0; chain < MOST_CHAINS; chain++) {
            sums[chain] = nf_vec_fma(sums[chain], one, one);
            least[chain / 2] = nf_vec_min(least[chain / 2], sums[chain]);
            FORGET(sums[chain]);
            FORGET(least[chain / 2]);
        }
    }
    return (double)turns * MOST_CHAINS * NF_LANES;
}

static double minplus(int shape, int64_t turns) {
    if (shape == 0) return relax_chains(FEWEST_CHAINS, turns);
    if (shape == 1) return relax_by_fma(turns);
    return relax_chains(MOST_CHAINS, turns);
}

const ceiling_loops NF_VARIANT(ceiling_loops_for) = {SHAPES, dtw, minplus};
