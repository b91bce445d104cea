/* The exact nearest centres of a panel of rows. Each comes from the first of these that is sure:
 *
 *   the direct filter, or the GEMM filter in int8 or float32
 *   float64 sums in any order, for the centres left as near ties
 *   the reference */
#include "engines/nearest/margins.h"
#include "engines/nearest/reference.h"
#include "jobs/kmeans/cpu/state.h"

typedef struct panel {
    const nf_kmeans_job *job;
    nf_points rows;
    const int32_t *picks;
    unsigned present; /* a bit a row */
    nf_kmeans_worker *own;
    nf_assignments *found;
    int64_t tie_count;
    float others[NF_MOST_PANEL_ROWS];
    nf_top_two tops[NF_MOST_PANEL_ROWS];
} panel;

static const void *row_at(const panel *self, int lane) {
    const nf_rows all = {.values = self->rows.values};
    return nf_row_values(self->job, &all, self->picks[lane]);
}

/* Among the listed ties, or without them among all. */
static int32_t by_reference(const panel *self, int lane, const nf_near_tie *ties) {
    const nf_kmeans_job *job = self->job;
    nf_nearest nearest = {INFINITY, 0};
    for (int64_t at = 0; at < (ties ? self->tie_count : job->k); at++) {
        if (ties && !(ties[at].rows >> lane & 1)) continue;
        const int32_t center = ties ? ties[at].center : (int32_t)at;
        const double distance = nf_squared_distance(row_at(self, lane), job->dtype,
                                                    job->centers + center * job->d, job->d);
        nearest = nf_nearer(nearest, (nf_nearest){distance, center});
    }
    return nearest.center;
}

static void measure(panel *self, int lane, int32_t center) {
    const nf_kmeans_job *job = self->job;
    const nf_kmeans_cpu *cpu = job->state;
    double error;
    cpu->row_kernels->errors(row_at(self, lane), 1, job->d, job->centers + center * job->d, NULL,
                             &error);
    nf_top_two_insert(&self->tops[lane], error, center);
}

/* The true score of each doubtful row's best centre narrows the margin that others must lie in. */
static void measure_leaders(panel *self, const float *squares, float error) {
    nf_assignments *found = self->found;
    const double scale = self->job->frame.scale;
    for (unsigned left = found->doubtful; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        self->tops[lane] = (nf_top_two)NF_EMPTY_TOP_TWO;
        measure(self, lane, found->nearest[lane]);
        const double square = (self->tops[lane].best + 0x1p-1000) * scale * scale;
        const float limit =
            (float)((square * (1 + error) - squares[lane] * (1 - 2.0 * error)) / 2) +
            found->errors[lane];
        if (limit < found->limits[lane]) found->limits[lane] = limit;
    }
}

/* Returns how many distances the near ties call for. */
static int64_t filter_by_gemm(panel *self, const nf_center_pack *centers) {
    const nf_kmeans_job *job = self->job;
    const nf_kmeans_cpu *cpu = job->state;
    const nf_product_kernels *products = centers->products;
    const nf_group_form group = products->group;
    float *packed = self->own->panel, *scores = self->own->scores;
    const int64_t step = group.is_int8 ? job->d : NF_GEMM_COLUMNS;
    for (int64_t first = 0; first < job->d; first += step) {
        const int64_t count = nf_min(step, job->d - first);
        cpu->row_packing->panel(&self->rows, self->picks, (nf_column_range){first, count}, packed);
        products->square(packed, count, first > 0, scores);
        if (group.is_int8) products->quantize(packed, scores, count, packed);
        const float *values = centers->values + first * group.size;
        for (int64_t at = 0; at < nf_round_up(job->k, NF_RANKED_GROUP); at += group.size)
            products->score(values + at * nf_words_of(group, job->d),
                            first > 0 ? NULL : centers->biases + at, packed, count,
                            scores + (1 + at) * products->panel_rows);
    }
    cpu->filter->argmin_gemm(centers, packed, scores, self->found);
    self->found->doubtful &= self->present;
    if (!self->found->doubtful) return 0;
    measure_leaders(self, scores, centers->error);
    self->tie_count =
        cpu->filter->list_ties(centers, scores, self->found, self->own->ties, self->others);
    int64_t distances = 0;
    for (int64_t at = 0; at < self->tie_count; at++)
        distances += __builtin_popcount(self->own->ties[at].rows);
    return distances;
}

static void break_ties(panel *self) {
    static const double ROUNDING = 0x1p-20;
    const nf_kmeans_job *job = self->job;
    const nf_near_tie *ties = self->own->ties;
    for (const nf_near_tie *tie = ties; tie < ties + self->tie_count; tie++)
        for (unsigned left = tie->rows; left; left &= left - 1)
            if (tie->center != self->found->nearest[__builtin_ctz(left)])
                measure(self, __builtin_ctz(left), tie->center);
    for (unsigned left = self->found->doubtful; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        const nf_top_two top = self->tops[lane];
        const bool is_certain = nf_top_two_is_certain(top, job->d);
        const double second = sqrt(top.second) * job->frame.scale;
        const double next = second < self->others[lane] ? second : self->others[lane];
        const double gap =
            next * (1 - ROUNDING) - sqrt(top.best) * job->frame.scale * (1 + ROUNDING);
        self->found->nearest[lane] = is_certain ? top.center : by_reference(self, lane, ties);
        self->found->gaps[lane] = is_certain && top.best > 0x1p-900 ? (float)gap - NF_UNDERFLOW : 0;
    }
}

/* False if float32 must filter the panel. After too many ties, it also takes the next few. */
static bool filter_in_int8(panel *self) {
    /* A distance in float64 costs what int8 saves on about 16 scores. */
    enum { SCORES_PER_DISTANCE = 16, PAUSE = 15 };
    const nf_kmeans_cpu *cpu = self->job->state;
    if (!cpu->int8_centers.products) return false;
    if (self->own->panels_in_float32 > 0) {
        self->own->panels_in_float32--;
        return false;
    }
    const int64_t affordable = NF_MOST_PANEL_ROWS * (1 + self->job->k / SCORES_PER_DISTANCE);
    if (filter_by_gemm(self, &cpu->int8_centers) <= affordable) return true;
    self->own->panels_in_float32 = PAUSE;
    return false;
}

void nf_assign_panel(const nf_kmeans_job *job, const void *values, const int32_t *picks, int count,
                     nf_kmeans_worker *own, nf_assignments *found) {
    const nf_kmeans_cpu *cpu = job->state;
    panel self; /* its arrays are too large to clear for each panel of narrow rows */
    self.job = job, self.rows = nf_points_at(job, values), self.picks = picks;
    self.present = ~0U >> (32 - count), self.own = own, self.found = found, self.tie_count = 0;
    if (!nf_uses_gemm(job)) {
        cpu->row_packing->panel(&self.rows, picks, (nf_column_range){0, job->d}, own->panel);
        cpu->filter->argmin_direct(&cpu->centers, own->panel, found);
        for (unsigned left = found->doubtful & self.present; left; left &= left - 1) {
            found->nearest[__builtin_ctz(left)] = by_reference(&self, __builtin_ctz(left), NULL);
            found->gaps[__builtin_ctz(left)] = 0;
        }
        return;
    }
    if (!filter_in_int8(&self)) (void)filter_by_gemm(&self, &cpu->centers);
    if (found->doubtful) break_ties(&self);
}
