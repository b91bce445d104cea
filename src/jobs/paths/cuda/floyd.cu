/* Blocked Floyd-Warshall on the GPU, with look-ahead; kernels.cuh has the formula and the layout.
 *
 * Rounds go in groups. Within one, only each round's own cross (its pivots' rows and columns) is
 * brought up to date; then all the group's panels update the matrix in one pass. That pass leaves
 * out the next group's cross, which a second stream meanwhile updates and turns into the next
 * panels. */
#include <limits.h>

#include "core/progress.h"
#include "core/trace.h"
#include "jobs/paths/cuda/pruned.cuh"

namespace nf::paths {
namespace {

struct schedule {
    int pivots; /* per group */
    bool looks_ahead, large_tiles, narrow, prunes;
};

/* On smaller graphs the survey costs more than pruning saves. Whole updates of doubles are slower,
 * so there it pays sooner. */
bool may_prune(const nf_context *context, const nf_paths_matrix *matrix) {
    if (context->pruning != NF_PRUNE_IF_FASTER) return context->pruning == NF_PRUNE_ALWAYS;
    return matrix->n >= (matrix->dtype == NF_FLOAT32 ? 5632 : 2816);
}

/* These sizes also keep the panels under a quarter of the matrix, from 1,664 nodes on. */
schedule plan(const nf_context *context, const nf_paths_matrix *matrix) {
    constexpr int NARROW_CAPABILITY = 90;
    constexpr int64_t LEAST_FOR_LARGE_TILES = 2048, LEAST_FOR_LOOKING_AHEAD = 2816;
    constexpr int64_t LEAST_FOR_NARROW = 3712, NODES_PER_ROUND = 3500, MOST_ROUNDS = 4;
    const int64_t n = context->plan_for_large_job ? 2 * NODES_PER_ROUND : matrix->n;
    const bool narrow = matrix->may_narrow && n >= LEAST_FOR_NARROW &&
                        compiled_for(narrow_panels<float>) >= NARROW_CAPABILITY;
    return {BLOCK * int(nf_max(1, nf_min(n / NODES_PER_ROUND, MOST_ROUNDS))),
            n >= LEAST_FOR_LOOKING_AHEAD, n >= LEAST_FOR_LARGE_TILES, narrow,
            may_prune(context, matrix)};
}

/* The second stream, which has the higher priority. Unless it is opened, all work stays on the
 * call's. */
class side_stream {
  public:
    explicit side_stream(nf_context *context) : context_(context), main_(stream_of(context)) {}
    side_stream(const side_stream &) = delete;
    ~side_stream() {
        if (side_) (void)order(side_, main_);
        if (side_) (void)cudaStreamDestroy(side_);
        if (event_) (void)cudaEventDestroy(event_);
    }

    nf_status open() {
        int least, greatest;
        NF_TRY(check(context_, cudaDeviceGetStreamPriorityRange(&least, &greatest)));
        NF_TRY(check(context_, cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)));
        return check(context_,
                     cudaStreamCreateWithPriority(&side_, cudaStreamNonBlocking, greatest));
    }

    /* Queues the two beside each other, after all that came before on either stream. */
    template <class Aside, class Main>
    nf_status beside(Aside aside, Main main) {
        NF_TRY(order(side_, main_));
        NF_TRY(order(main_, side_));
        context_->stream = side_;
        const nf_status status = aside();
        context_->stream = main_;
        return status == NF_OK ? main() : status;
    }

  private:
    nf_status order(cudaStream_t earlier, cudaStream_t later) {
        NF_TRY(check(context_, cudaEventRecord(event_, earlier)));
        return check(context_, cudaStreamWaitEvent(later, event_));
    }

    nf_context *context_;
    cudaStream_t main_, side_ = nullptr;
    cudaEvent_t event_ = nullptr;
};

template <class Arithmetic>
class closure {
    using Real = typename Arithmetic::word;

  public:
    closure(nf_context *context, const nf_paths_matrix *matrix)
        : context_(context), matrix_{static_cast<Real *>(matrix->cells), matrix->n,
                                     matrix->symmetric},
          plan_(plan(context, matrix)), pitch_(nf_round_up(matrix->n, BLOCK)),
          groups_(nf_ceil_div(matrix->n, plan_.pivots)) {}

    nf_status run(int64_t *cycle_node) {
        const scope scratch(context_);
        NF_TRY(allocate_all());
        side_stream side(context_);
        if (plan_.looks_ahead) NF_TRY(side.open());
        NF_TRY(fill_panels(0));
        double queued = 0;
        for (int64_t group = 0; group < groups_ && *cycle_node == NF_NO_NODE; group++) {
            NF_TRY(apply_and_prepare_next(side, group));
            queued += double(plan_.pivots) * double(pitch_) * double(pitch_);
            if (queued < RELAXATIONS_PER_REPORT && group + 1 < groups_) continue;
            NF_TRY(report(group, cycle_node));
            queued = 0;
        }
        return NF_OK;
    }

  private:
    static constexpr double RELAXATIONS_PER_REPORT = 5e11;

    struct panels {
        panel<Real> left, right;
        panel<Real> minima; /* a line for each span of columns, with a word for each pivot */
        panel<unsigned> narrow_left, narrow_right;
    };

    template <class Word>
    nf_status allocate_panel(int64_t lines, int64_t pitch, panel<Word> *made) {
        made->pitch = pitch;
        return allocate(context_, lines * pitch, "the panels of Floyd-Warshall", &made->words);
    }

    nf_status allocate_all() {
        for (int at = 0; at <= plan_.looks_ahead; at++) {
            NF_TRY(allocate_panel(plan_.pivots, pitch_, &panels_[at].left));
            NF_TRY(allocate_panel(plan_.pivots, pitch_, &panels_[at].right));
            if (!plan_.narrow) continue;
            NF_TRY(allocate_panel(plan_.pivots / 2, pitch_, &panels_[at].narrow_left));
            NF_TRY(allocate_panel(plan_.pivots / 2, pitch_, &panels_[at].narrow_right));
        }
        NF_TRY(allocate_panel(BLOCK, BLOCK, &closed_));
        NF_TRY(allocate_panel(BLOCK, pitch_, &pivot_rows_));
        const int none = INT_MAX;
        NF_TRY(allocate(context_, 1, "flags", &cycle_node_));
        NF_TRY(fill(context_, cycle_node_, 1, &none, sizeof none));
        return allocate_for_choosing();
    }

    /* Pruning changes no bit, so a call that is short of memory goes without. */
    nf_status allocate_for_choosing() {
        const int64_t minima_words = (1 + plan_.looks_ahead) * pruned_spans() * plan_.pivots;
        const size_t bytes = minima_words * sizeof(Real) + groups_ * sizeof(form_statistics);
        plan_.prunes = plan_.prunes && nf_memory_fits(context_, NF_CUDA, double(bytes));
        for (int at = 0; plan_.prunes && at <= plan_.looks_ahead; at++)
            NF_TRY(allocate_panel(pruned_spans(), plan_.pivots, &panels_[at].minima));
        if (!plan_.narrow && !plan_.prunes) return NF_OK;
        return allocate_zeros(context_, groups_, "flags", &statistics_);
    }

    const panels &panels_of(int64_t group) const {
        return panels_[plan_.looks_ahead ? group % 2 : 0];
    }

    int64_t start_of(int64_t group) const {
        return nf_min(group * plan_.pivots, pitch_);
    }

    int64_t pruned_spans() const {
        return pitch_ / pruned_tile<Real>::SIDE;
    }

    /* The shares of kept pivots are those at which the forms break even on an H100. */
    form_choice choice_for(int64_t group, int pivots) const {
        constexpr bool SINGLE = sizeof(Real) == sizeof(float);
        constexpr double SHARE_AGAINST_WHOLE = SINGLE ? 0.35 : 0.45;
        constexpr double SHARE_AGAINST_NARROW = SINGLE ? 0.15 : 0;
        const double sampled = plan_.prunes ? double(SAMPLED_ROWS * pruned_spans() * pivots) : 0;
        const auto limit = [&](double share) {
            return context_->pruning == NF_PRUNE_ALWAYS ? INT_MAX : int(share * sampled);
        };
        return {statistics_ ? statistics_ + group : nullptr, plan_.narrow,
                limit(SHARE_AGAINST_WHOLE), limit(SHARE_AGAINST_NARROW)};
    }

    template <class Form, int QUADS, class Word>
    nf_status launch_update(region cells, panel<Word> left, panel<Word> right, int pivots,
                            form_choice choice) {
        return launch(context_, update<Form, QUADS, Real, Word>,
                      cells.grid(matrix_.n, QUADS * SPAN), TILE_THREADS, matrix_, cells, left,
                      right, pivots, choice, context_->gpu->abandoned);
    }

    /* Applies the group's pivots up to `end`. */
    nf_status apply(int64_t group, int64_t end, region cells) {
        constexpr int LARGE =
            sizeof(Real) == sizeof(float) ? 2 : 1; /* doubles lack the registers */
        const panels &from = panels_of(group);
        const int pivots =
            int(nf_round_up(nf_min(end, matrix_.n) - start_of(group), 2 * STAGE_WORDS));
        const form_choice choice = choice_for(group, pivots);
        if (plan_.prunes)
            NF_TRY(launch_shared(
                context_, update_pruned<Real>, cells.grid(matrix_.n, pruned_tile<Real>::SIDE),
                PRUNED_THREADS, 2 * sizeof(typename pruned_tile<Real>::stage), matrix_, cells,
                from.left, from.right, from.minima, pivots, choice, context_->gpu->abandoned));
        if (plan_.narrow)
            NF_TRY((launch_update<narrow_pairs, 2>(cells, from.narrow_left, from.narrow_right,
                                                   pivots, choice)));
        if (plan_.large_tiles && !cells.inside)
            return launch_update<Arithmetic, LARGE>(cells, from.left, from.right, pivots, choice);
        return launch_update<Arithmetic, 1>(cells, from.left, from.right, pivots, choice);
    }

    nf_status fill_panels(int64_t group) {
        constexpr unsigned NARROWING_BLOCKS = 8;
        const panels &to = panels_of(group);
        for (int64_t first = start_of(group); first < start_of(group + 1); first += BLOCK) {
            const int64_t line = first - start_of(group);
            const panel<Real> left = to.left.from(line, 0), right = to.right.from(line, 0);
            if (line > 0) NF_TRY(apply(group, first, {first, first + BLOCK, true}));
            NF_TRY(launch(context_, open_round<Real>, 1 + 2 * pieces(pitch_, WARP), TILE_THREADS,
                          matrix_, first, closed_, left, pivot_rows_, cycle_node_));
            NF_TRY(launch(context_, finish_rows<Arithmetic, Real>,
                          dim3(pieces(pitch_, SPAN), BLOCK / SPAN), TILE_THREADS, closed_,
                          pivot_rows_, right));
            if (plan_.prunes)
                NF_TRY(launch(context_, survey_round<Real>, unsigned(pruned_spans()), TILE_THREADS,
                              left.from(0, first), pivot_rows_, right, to.minima.from(0, line),
                              statistics_ + group));
            if (!plan_.narrow) continue;
            NF_TRY(launch(context_, narrow_panels<Real>,
                          dim3(pieces(pitch_, BLOCK), NARROWING_BLOCKS, 2), BLOCK, left, right,
                          to.narrow_left.from(line / 2, 0), to.narrow_right.from(line / 2, 0),
                          statistics_ + group));
        }
        return NF_OK;
    }

    nf_status apply_and_prepare_next(side_stream &side, int64_t group) {
        const int64_t end = start_of(group + 1), next_end = start_of(group + 2);
        if (!plan_.looks_ahead) {
            NF_TRY(apply(group, end, {end, end, false}));
            return fill_panels(group + 1);
        }
        return side.beside(
            [&] {
                if (next_end > end) NF_TRY(apply(group, end, {end, next_end, true}));
                return fill_panels(group + 1);
            },
            [&] {
                return apply(group, end, {end, next_end, false});
            });
    }

    nf_status report(int64_t group, int64_t *cycle_node) {
        int found;
        NF_TRY(download(context_, &found, cycle_node_, 1));
        if (found != INT_MAX) *cycle_node = found;
        if (plan_.prunes && getenv("NEARFAR_TRACE")) {
            form_statistics seen;
            NF_TRY(download(context_, &seen, statistics_ + group / 2, 1));
            nf_trace("pruned updates",
                     choice_for(0, int(plan_.pivots)).chosen_by(seen) == form::pruned);
        }
        return nf_progress_reach(context_, double(start_of(group + 1)));
    }

    nf_context *context_;
    matrix_view<Real> matrix_;
    schedule plan_;
    int64_t pitch_, groups_;
    panels panels_[2] = {};
    panel<Real> closed_ = {}, pivot_rows_ = {};
    form_statistics *statistics_ = nullptr; /* by group */
    int *cycle_node_ = nullptr;
};

nf_status run_rounds(nf_context *context, const nf_paths_matrix *matrix, int64_t *cycle_node) {
    if (matrix->dtype == NF_FLOAT64)
        return closure<any_reals<double>>(context, matrix).run(cycle_node);
    if (matrix->has_negative) return closure<any_reals<float>>(context, matrix).run(cycle_node);
    return closure<unsigned_floats>(context, matrix).run(cycle_node);
}

} // namespace

nf_status close(nf_context *context, const nf_paths_matrix *matrix, int64_t *cycle_node) {
    const size_t real = nf_real_size(matrix->dtype), n = size_t(matrix->n);
    NF_TRY(run_rounds(context, matrix, cycle_node));
    if (matrix->has_negative) /* rounding can leave a trace of a cycle of weight 0 */
        NF_TRY(check(context, cudaMemset2DAsync(matrix->cells, (n + 1) * real, 0, real, n,
                                                stream_of(context))));
    return matrix->symmetric ? mirror(context, matrix) : NF_OK;
}

} // namespace nf::paths
