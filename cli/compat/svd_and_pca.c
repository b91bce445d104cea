/* libnearfar_compat. Its functions return why they failed, or NULL. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nearfar/compat.h"
#include "nearfar/nearfar.h"

enum { ALL = 100 };

static const char NO_MEMORY[] = "out of memory";

typedef struct factors {
    nf_context *context;
    int64_t m, n, k;
    const double *table;
    double *u, *sigma, *v_t, *projected;
    double *scratch; /* if the table has fewer rows than columns */
} factors;

static double *zeros(int64_t rows, int64_t columns) {
    return calloc((size_t)rows, (size_t)columns * sizeof(double));
}

static nf_array transposed(const double *values, int64_t rows, int64_t columns) {
    nf_array view = nf_array_2d(values, NF_FLOAT64, columns, rows);
    view.strides[0] = sizeof(double);
    view.strides[1] = columns * (int64_t)sizeof(double);
    return view;
}

static nf_array dense(const double *values, int64_t rows, int64_t columns) {
    return nf_array_2d(values, NF_FLOAT64, rows, columns);
}

static const char *problem_of(const factors *job, nf_status status) {
    return status == NF_OK ? NULL : nf_context_error(job->context);
}

/* The thin factors. */
static const char *decompose(const factors *job, nf_array A, double *u, double *sigma,
                             double *v_t) {
    const int64_t least = A.shape[0] < A.shape[1] ? A.shape[0] : A.shape[1];
    const nf_array U = dense(u, A.shape[0], least), Vt = dense(v_t, least, A.shape[1]);
    const nf_array s = nf_array_1d(sigma, NF_FLOAT64, least);
    return problem_of(job, nf_svd(job->context, &A, NULL, &U, &s, &Vt));
}

/* to = left right^T. */
static const char *multiply(const factors *job, nf_array left, nf_array right, double *to) {
    nf_pca_model model = NF_PCA_MODEL_INIT;
    model.components = &right;
    const nf_array product = dense(to, left.shape[0], right.shape[0]);
    return problem_of(job, nf_pca_transform(job->context, &left, &model, &product));
}

/* The thin U has m columns. If its top square is A S B^T, and the rest times B is W, the columns
 * that complete it are [0; I] - [A; W (I + S)^-1] W^T. */
static const char *decompose_wide(factors *job) {
    const int64_t m = job->m, n = job->n, rest = n - m;
    double *thin = job->scratch = zeros(n, n + 2 * m + 1);
    if (!thin) return NO_MEMORY;
    double *left = thin + n * m, *b_t = left + n * m, *w = b_t + m * m, *s = w + rest * m;
    double *product = s + m;
    const char *problem = decompose(job, transposed(job->table, m, n), thin, job->sigma, job->v_t);
    if (!problem) problem = decompose(job, dense(thin, m, m), left, s, b_t);
    if (!problem) problem = multiply(job, dense(thin + m * m, rest, m), dense(b_t, m, m), w);
    for (int64_t at = 0; at < rest * m; at++) left[m * m + at] = w[at] / (1 + s[at % m]);
    if (!problem) problem = multiply(job, dense(left, n, m), dense(w, rest, m), product);
    for (int64_t row = 0; row < n; row++) {
        memcpy(job->u + row * n, thin + row * m, (size_t)m * sizeof(double));
        for (int64_t at = 0; at < rest; at++)
            job->u[row * n + m + at] = (row == m + at) - product[row * rest + at];
    }
    return problem;
}

/* That of numpy.linalg.matrix_rank. */
static int64_t find_rank(const factors *job) {
    const double noise = DBL_EPSILON * (double)(job->m > job->n ? job->m : job->n) * job->sigma[0];
    int64_t rank = 0;
    while (rank < job->n && job->sigma[rank] > noise) rank++;
    return rank;
}

static void clear_past_rank(const factors *job, int64_t rank) {
    for (int64_t row = rank; row < job->m && row < job->n; row++)
        memset(job->v_t + row * job->m, 0, (size_t)job->m * sizeof(double));
}

/* Relative to the largest, so that it neither overflows nor vanishes. */
static double square_at(const factors *job, int64_t at) {
    const double share = job->sigma[0] > 0 ? job->sigma[at] / job->sigma[0] : 0;
    return share * share;
}

/* What is dropped is summed, since a small square would be lost in the sum of those kept. */
static int64_t count_components(const factors *job, int64_t rank, int retention) {
    double total = 0, dropped = 0;
    for (int64_t at = rank - 1; at >= 0; at--) total += square_at(job, at);
    for (int64_t k = rank; k > 1; k--) {
        dropped += square_at(job, k - 1);
        if (dropped * ALL > total * (ALL - retention)) return k;
    }
    return 1;
}

static const char *project(factors *job) {
    job->projected = zeros(job->m, job->k);
    if (!job->projected) return NO_MEMORY;
    nf_array components = transposed(job->u, job->n, job->n);
    components.shape[0] = job->k;
    return multiply(job, dense(job->table, job->m, job->n), components, job->projected);
}

static const char *solve(factors *job, int retention) {
    if (job->m < 1 || job->n < 1 || !job->table) return "D needs at least one row and one column";
    if (retention < 0 || retention > ALL) return "retention must be from 0 to 100";
    job->context = nf_context_create();
    job->u = zeros(job->n, job->n);
    job->sigma = zeros(1, job->n);
    job->v_t = zeros(job->m, job->m);
    if (!job->context || !job->u || !job->sigma) return NO_MEMORY;
    if (!job->v_t) return "out of memory for V_T, which is M x M";
    const char *problem = job->m < job->n ? decompose_wide(job)
                                          : decompose(job, transposed(job->table, job->m, job->n),
                                                      job->u, job->sigma, job->v_t);
    if (problem) return problem;
    const int64_t rank = find_rank(job);
    clear_past_rank(job, rank);
    job->k = count_components(job, rank, retention);
    return project(job);
}

static void hand_over(double *values, const char *problem, double **to) {
    if (problem) free(values);
    if (to) *to = problem ? NULL : values;
}

void SVD_and_PCA(int M, int N, double *D, double **U, double **SIGMA, double **V_T, int *SIGMAm,
                 int *SIGMAn, double **D_HAT, int *K, int retention) {
    factors job = {.m = M, .n = N, .table = D};
    const char *problem = U && SIGMA && V_T && SIGMAm && SIGMAn && D_HAT && K
                              ? solve(&job, retention)
                              : "an output is NULL";
    /* The signature has no other place for the reason. */
    if (problem) (void)fprintf(stderr, "SVD_and_PCA: error: %s\n", problem);
    hand_over(job.u, problem, U);
    hand_over(job.sigma, problem, SIGMA);
    hand_over(job.v_t, problem, V_T);
    hand_over(job.projected, problem, D_HAT);
    if (SIGMAm) *SIGMAm = problem ? 0 : N;
    if (SIGMAn) *SIGMAn = problem ? 0 : M;
    if (K) *K = problem ? 0 : (int)job.k;
    free(job.scratch);
    nf_context_free(job.context);
}

/* Its callers compile their own declaration as C++. */
extern __typeof__(SVD_and_PCA) mangled __asm__("_Z11SVD_and_PCAiiPdPS_S0_S0_PiS1_S0_S1_i")
    __attribute__((alias("SVD_and_PCA"), visibility("default")));
