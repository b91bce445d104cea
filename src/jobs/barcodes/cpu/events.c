/* Event detection by optimal partitioning (Jackson et al., 2005), with a read in each lane:
 *     gain[t] = max over j of gain[t-j] + (sum of the last j samples)^2 / j, less a penalty
 * which is penalised least squares. Then each event's costs for Viterbi, with an event in each
 * lane.
 */
#include "jobs/barcodes/cpu/kernels.h"
#include "simd/simd.h"

/* Longer events are joined afterwards. The best j rides in the low bits of the gain. */
enum { LONGEST = 16 };

/* Slow noise splits events as quick noise does, so the penalty has a floor, which is higher
 * where k-mers stay long. */
static float penalty_for(const nf_segments *of) {
    const float least = 0.25f, variances = 5;
    return fmaxf(least * sqrtf(of->slowness), variances * of->noise * of->noise);
}

/* Row LONGEST + t of the sums and gains is for the first t samples. */
static void partition(nf_segment_scratch *scratch, int lane, int longest, nf_vec penalty) {
    const float *rows[NF_LANES];
    for (int at = 0; at < NF_LANES; at++) rows[at] = scratch->samples[lane + at];
    for (int t = 0; t <= LONGEST; t++) {
        nf_vec_store(scratch->sums[t] + lane, (nf_vec){0});
        nf_vec_store(scratch->gains[t] + lane, nf_vec_splat(t < LONGEST ? -1e9f : 0));
    }
    nf_vec sum = {0}, run[NF_TRANSPOSE_RUN];
    for (int t = 0; t < longest; t++) {
        if (t % NF_TRANSPOSE_RUN == 0) nf_vec_transpose(rows, t, run);
        const int row = LONGEST + t + 1;
        sum += run[t % NF_TRANSPOSE_RUN];
        nf_vec best[2] = {nf_vec_splat(-INFINITY), nf_vec_splat(-INFINITY)};
        NF_UNROLL
        for (int j = LONGEST; j > 0; j--) {
            const nf_vec part = sum - nf_vec_load(scratch->sums[row - j] + lane);
            const nf_vec gain = nf_vec_load(scratch->gains[row - j] + lane) +
                                (part * part * (1.0f / (float)j) - penalty);
            best[j % 2] =
                nf_vec_max(best[j % 2], (nf_vec)(((nf_vec_bits)gain & -LONGEST) | (j - 1)));
        }
        nf_vec_store(scratch->sums[row] + lane, sum);
        nf_vec_store(scratch->gains[row] + lane, nf_vec_max(best[0], best[1]));
    }
}

/* Walks back through the cuts, into the lane's samples, which are of no more use. */
static void collect(nf_segment_scratch *scratch, int lane, int length, bool keeps_last,
                    nf_segments *segments) {
    const float penalty = penalty_for(segments);
    float *cuts = scratch->samples[lane], last_sum = 0, last_size = 0;
    int count = 0;
    for (int t = length, size; t > 0; t -= size) {
        int32_t bits;
        memcpy(&bits, &scratch->gains[LONGEST + t][lane], sizeof bits);
        size = (bits & (LONGEST - 1)) + 1;
        const float sum =
            scratch->sums[LONGEST + t][lane] - scratch->sums[LONGEST + t - size][lane];
        const float own = (float)size, gap = sum * last_size - last_sum * own;
        const bool joins = gap * gap < penalty * own * last_size * (own + last_size);
        cuts[count] = (float)t;
        count += !joins;
        last_sum = sum + (joins ? last_sum : 0);
        last_size = own + (joins ? last_size : 0);
    }
    cuts[count] = 0;
    segments->count = (int)nf_min(count, NF_MOST_EVENTS);
    const float *from = cuts + (keeps_last ? segments->count : count);
    float *means = segments->means + NF_EVENT_PAD, *sizes = segments->sizes + NF_EVENT_PAD;
    for (int at = 0; at < segments->count; at++, from--) {
        sizes[at] = from[-1] - from[0];
        means[at] = (scratch->sums[LONGEST + (int)from[-1]][lane] -
                     scratch->sums[LONGEST + (int)from[0]][lane]) /
                    sizes[at];
    }
    for (int at = 1; count > 0 && at <= NF_EVENT_PAD; at++) {
        means[-at] = means[0];
        means[segments->count - 1 + at] = means[segments->count - 1];
        sizes[-at] = sizes[segments->count - 1 + at] = LONGEST;
    }
}

static void segment(nf_segment_scratch *scratch, const int *lengths, int count, bool keeps_last,
                    nf_segments *segments) {
    for (int lane = 0; lane < count; lane += NF_LANES) {
        const int used = (int)nf_min(count - lane, NF_LANES);
        int longest = 0;
        nf_vec penalty = {0};
        for (int at = 0; at < used; at++) {
            longest = (int)nf_max(longest, lengths[lane + at]);
            penalty[at] = penalty_for(segments + lane + at);
        }
        for (int at = 0; at < NF_LANES; at++) {
            const int own = at < used ? lengths[lane + at] : 0;
            memset(scratch->samples[lane + at] + own, 0,
                   (size_t)(longest + NF_TRANSPOSE_RUN - own) * sizeof(float));
        }
        partition(scratch, lane, longest, penalty);
        for (int at = lane; at < lane + used; at++)
            collect(scratch, at, lengths[at], keeps_last, segments + at);
    }
}

/* Within 0.004, for positive numbers, and the same on every instruction set. */
NF_ALWAYS_INLINE nf_vec rough_log(nf_vec value) {
    const nf_vec_bits bits = (nf_vec_bits)value;
    const nf_vec part = (nf_vec)((bits & 0x7fffff) | 0x3f800000) - 1;
    const nf_vec whole = __builtin_convertvector((bits >> 23) - 127, nf_vec);
    return (whole + part + 0.3466f * part * (1 - part)) * 0.693147f;
}

NF_ALWAYS_INLINE void store_rounded(int16_t *to, nf_vec value) {
    typedef int16_t halves __attribute__((vector_size(NF_VECTOR_BYTES / 2)));
    const float shift = 0x1.8p23f;
    const halves rounded = __builtin_convertvector(
        __builtin_convertvector(value + shift - shift, nf_vec_bits), halves);
    memcpy(to, &rounded, sizeof rounded);
}

NF_ALWAYS_INLINE nf_vec level_at(const float *means, float gain, float offset) {
    return nf_vec_min(
        nf_vec_max(nf_vec_load(means) * gain + offset, nf_vec_splat(-NF_FARTHEST_LEVEL)),
        nf_vec_splat(NF_FARTHEST_LEVEL));
}

/* The chance that an event is no new k-mer: a split of the one before, a short step on the way
 * between its neighbours, or a spike. */
NF_ALWAYS_INLINE nf_vec chance_of_spurious(const float *means, const float *sizes, float noise) {
    const float drift = 0.015f; /* the variance between two events of one k-mer, without noise */
    const float least_odds = 0.02f, split_odds = 2, slope_odds = 4.3f, spike_odds = 0.3f;
    const nf_vec mean = nf_vec_load(means), share = 1 / nf_vec_load(sizes);
    const nf_vec rise = mean - nf_vec_load(means - 1), next_rise = nf_vec_load(means + 1) - mean;
    const nf_vec variance = drift + 2 * noise * noise * (share + 1 / nf_vec_load(sizes - 1));
    nf_vec split = 1 / (1 + rise * rise / (16 * variance)); /* its 8th power is nearly Gaussian */
    split *= split;
    split *= split;
    const nf_vec short_odds = nf_vec_select((nf_vec_bits)(rise * next_rise > 0),
                                            nf_vec_splat(slope_odds), nf_vec_splat(spike_odds));
    const nf_vec odds = least_odds + split_odds * split * split + short_odds * share * share;
    return odds / (1 + odds);
}

/* Costs are log-odds against the background, so that a spurious event costs only its chance. */
static void weigh(const nf_segments *segments, float gain, float offset,
                  const nf_background *background, nf_event_terms *terms) {
    const float level_variance = 0.15f * 0.15f, sample_variance = 0.08f * segments->slowness;
    const float bins = NF_BACKGROUND_BINS / 8.0f;
    for (int t = 0; t < segments->count; t += NF_LANES) {
        const float *means = segments->means + NF_EVENT_PAD + t;
        const float *sizes = segments->sizes + NF_EVENT_PAD + t;
        nf_vec_bits bin[3];
        for (int back = 0; back < 3; back++)
            bin[back] = __builtin_convertvector((level_at(means - back, gain, offset) + 4) * bins,
                                                nf_vec_bits);
        float after_last[NF_LANES], after_earlier[NF_LANES];
        for (int lane = 0; lane < NF_LANES; lane++) {
            after_last[lane] = background->density[bin[1][lane]][bin[0][lane]];
            after_earlier[lane] = background->density[bin[2][lane]][bin[0][lane]];
        }
        const nf_vec spurious = chance_of_spurious(means, sizes, segments->noise);
        const nf_vec last_spurious = chance_of_spurious(means - 1, sizes - 1, segments->noise);
        const nf_vec density = (1 - last_spurious) * nf_vec_load(after_last) +
                               last_spurious * nf_vec_load(after_earlier);
        const nf_vec variance = level_variance + sample_variance / nf_vec_load(sizes);
        const nf_vec odds = nf_vec_sqrt(6.283185f * variance) * density / (1 - spurious);
        store_rounded(terms->levels + t, level_at(means, gain, offset) * (float)NF_LEVEL_UNIT);
        store_rounded(terms->weights + t,
                      65536.0f * NF_NAT / (2 * NF_LEVEL_UNIT * NF_LEVEL_UNIT) / variance);
        store_rounded(terms->stays + t, rough_log(spurious) * (float)-NF_NAT);
        store_rounded(terms->steps + t, rough_log(odds) * (float)NF_NAT);
    }
}

const nf_event_kernels NF_VARIANT(nf_event_kernels_for) = {segment, weigh};
