/* The state of a selection on the GPU. */
#ifndef NF_JOBS_SAMPLE_CUDA_STATE_CUH
#define NF_JOBS_SAMPLE_CUDA_STATE_CUH

#include "engines/pairs/cuda/measure.cuh"
#include "jobs/sample/ops.h"

namespace nf::sample {

constexpr int MOST_ROUNDS = 128; /* between synchronisations with the host */
constexpr int MOST_CLASSES = 32;

struct contender {
    double score; /* negative for none */
    int64_t index;
    int position;

    __device__ void keep_best(const contender &other) {
        if (other.score > score || (other.score == score && other.index < index)) *this = other;
    }
};

/* What the host reads after its rounds. Round r reads live[r % 2], and fills the other. */
struct round_status {
    int live[2][MOST_CLASSES];
    int picked;
    int blocks_done;
    contender latest[MOST_ROUNDS]; /* the pick that round r made is at r % MOST_ROUNDS */
};

/* Candidates fall into classes of similar length, which are runs of positions. Lists hold
 * positions from the start of their class, and lie at that start, as do their distances. */
struct device_state {
    nf_series_set set;
    int classes, class_start[MOST_CLASSES + 1];
    int *lists[2];
    void *distances;
    void *nearest; /* by position: the distance to the nearest pick; negative for a pick */
    int *applied;  /* by position, below the level: how many picks `nearest` includes */
    int *picks;
    contender *block_best;
    round_status *status;
    double level; /* candidates below it leave the lists: the threshold, or more (levels.cu) */
    bool chain;

    /* A candidate's score, from its `nearest` and its distance to the pick of `round`. */
    template <class T>
    __device__ T score(int position, T known, T distance, int round) const {
        if (known < 0) return -1;
        if (chain) return distance;
        applied[position] = round + 1;
        return static_cast<T *>(nearest)[position] = fmin(known, distance);
    }

    template <class T>
    __device__ void record_pick(const contender &winner, int round) const {
        picks[round + 1] = winner.position;
        static_cast<T *>(nearest)[winner.position] = -1;
        status->latest[round % MOST_ROUNDS] = winner;
        status->picked = round + 2;
    }
};

struct state {
    device_state on_gpu;
    round_status seen;
    int64_t rounds;
    int64_t starting_picks;
    int64_t picked_at_level; /* when the level last moved; 0 before that */
    int fruitless_levels;
};

/* `picks` picks from `first_pick` on, against the first `listed` of a class in list `parity`. The
 * distances go to the class's place in the device state, which has room for one pick. */
batch batch_for_class(const nf_context *context, const nf_selection &selection, int of_class,
                      int parity, int listed, int first_pick, int picks);

/* For a selection that nf_sample_can_fuse. */
nf_status queue_fused_rounds(nf_context *context, const nf_selection &selection, int first_round,
                             int rounds);

/* Under max-min with a count, moves the level after some rounds, and sets selection->live. */
nf_status adjust_level(nf_context *context, nf_selection *selection);

} // namespace nf::sample

#endif
