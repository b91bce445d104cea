/* The CPU's side of stack_jacobi.h: one thread, with a matrix in each SIMD lane. Part of kernels.c.
 */
#ifndef NF_ENGINES_LINALG_CPU_STACK_H
#define NF_ENGINES_LINALG_CPU_STACK_H

#include "engines/linalg/cpu/runs.h"
#include "simd/across.h"

typedef nf_vec cell;
typedef nf_vec_bits lane_mask;

typedef struct crew {
    nf_stack_layout layout;
    cell *cells;
    nf_block_pair *pairs;
    int lane;
} crew;

#define STEP NF_ALWAYS_INLINE
#define CELL(i) team->cells[i]
#define OWN(i) ((double *)team->cells)[(i)*NF_LANES + team->lane]
#define EACH(i, count) for (int(i) = 0, i##_end = (count); (i) < i##_end; (i)++)
#define EACH_ROW EACH
#define EACH_COLUMN EACH
#define together(team) (void)0
#define any(team, holds) nf_vec_any(holds)
#define splat nf_vec_splat
#define size_of nf_vec_abs
#define root_of nf_vec_sqrt
#define multiply_add nf_vec_multiply_add
#define choose nf_vec_select

#include "engines/linalg/stack_jacobi.h"

/* Spare lanes repeat the last matrix. */
static void solve_stack(const nf_stack *given, int64_t first, int64_t end, void *scratch) {
    const nf_stack stack = *given;
    crew team = {.layout = nf_layout_of_stack(&stack), .cells = scratch};
    team.pairs = (nf_block_pair *)(team.cells + team.layout.cell_count);
    for (; first < end; first += NF_LANES) {
        double units[NF_LANES];
        for (team.lane = 0; team.lane < NF_LANES; team.lane++)
            units[team.lane] = read_matrix(&team, &stack, nf_min(first + team.lane, end - 1));
        const lane_mask unfinished = sweep_all(&team, &stack);
        for (team.lane = 0; team.lane < nf_min(NF_LANES, end - first); team.lane++) {
            if (unfinished[team.lane]) stack.refused[first + team.lane] = true;
            write_results(&team, &stack, first + team.lane, units[team.lane]);
        }
    }
}

#endif
