/* The eigenpairs or singular triplets of each matrix in a stack of small ones. */
#ifndef NF_ENGINES_LINALG_STACK_H
#define NF_ENGINES_LINALG_STACK_H

#include "core/array.h"

NF_BEGIN_C

/* All arrays lie on the device that computes. Outputs are contiguous, and of the working type. */
typedef struct nf_stack {
    nf_array A; /* (count, m, n) */
    bool symmetric;
    void *values;
    void *U, *Vt;     /* each may be NULL; the eigenvectors are U */
    uint8_t *refused; /* by matrix; set, in zeros, where it is left to the solver of one matrix */
    int max_sweeps;
} nf_stack;

/* One matrix's working memory, in cells. Jacobi rotates `order` rows. For singular values, a row
 * starts with a column of the matrix, taken as tall. Then comes its row of the rotations' product,
 * if that is wanted. A symmetric matrix lies apart, as its lower triangle. */
typedef struct nf_stack_layout {
    int count, order;    /* of the values; and that rounded up to even */
    int length, width;   /* of a row: its first part, and both */
    int pitch;           /* odd, against bank conflicts */
    int triangle, turns; /* where those lie; the rows are at 0 */
    int ranked, cell_count;
    bool wide;
} nf_stack_layout;

NF_INLINE nf_stack_layout nf_layout_of_stack(const nf_stack *stack) {
    const int m = (int)stack->A.shape[1], n = (int)stack->A.shape[2];
    nf_stack_layout layout;
    layout.wide = m < n;
    layout.count = layout.wide ? m : n;
    layout.order = layout.count + layout.count % 2;
    layout.length = stack->symmetric ? 0 : m + n - layout.count;
    const bool accumulates = (stack->symmetric || layout.wide ? stack->U : stack->Vt) != NULL;
    layout.width = layout.length + (accumulates ? layout.count : 0);
    layout.pitch = layout.width | 1;
    layout.triangle = layout.order * layout.pitch;
    layout.turns = layout.triangle + (stack->symmetric ? layout.order * (layout.order + 1) / 2 : 0);
    layout.ranked = layout.turns + layout.order;
    layout.cell_count = layout.ranked + layout.order;
    return layout;
}

/* One core's rough time for the whole stack. */
NF_INLINE double nf_stack_core_seconds(const nf_array *A) {
    const double r = (double)nf_min(A->shape[1], A->shape[2]);
    return (double)A->shape[0] * (60e-9 + 0.5e-9 * r * r * (double)(A->shape[1] + A->shape[2]));
}

NF_INLINE nf_gpu_work nf_stack_gpu_work(const nf_array *A) {
    const double r = (double)nf_min(A->shape[1], A->shape[2]), gain = 300; /* over one core */
    const double seconds = nf_stack_core_seconds(A), operations_per_core_second = 30e9;
    const nf_gpu_work work = {100e-6 + 15e-6 * r, seconds / gain,
                              seconds * operations_per_core_second, 0, 0};
    return work;
}

NF_END_C

#endif
