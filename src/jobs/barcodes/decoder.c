#include "jobs/barcodes/decoder.h"

#include "core/memory.h"
#include "core/threads.h"

enum { BARRIER = 1000 }; /* the cost of an event past a lane's end */

static const double SECONDS_PER_END = 20e-6;

typedef struct pass {
    const nf_read_decoder *decoder;
    const nf_event_kernels *events;
    const nf_viterbi_kernels *viterbi;
    int strand;
    const nf_array *reads;
    int64_t count;
    bool is_bare, is_second;
    nf_viterbi_work work; /* its pool_size is atomic */
} pass;

nf_job_size nf_estimate_decoding(const nf_context *context, const nf_chemistry *chemistry,
                                 int64_t barcodes, int64_t reads) {
    const double ends = (double)reads * chemistry->flanks.strands, events = 7.0 * chemistry->states;
    const double cells =
        ends * events * chemistry->states * (double)nf_round_up(barcodes, NF_BLOCK);
    /* Finding the events is left out, as the host does that for either device. */
    return (nf_job_size){
        .core_seconds = cells / (3 * nf_core_rates_of(context->isa).float32_dtw_cells),
        .gpu = {.latency = 1e-3 + ends * 0.5e-6, .h100_seconds = cells / 3e12},
        .moved_bytes = ends * (events * sizeof(nf_event) + 2.0 * (double)barcodes),
        .resident_bytes = 256e6,
    };
}

nf_status nf_open_read_decoder(nf_context *context, const nf_chemistry *chemistry,
                               const nf_barcode *barcodes, int64_t count, int64_t reads,
                               nf_read_decoder *decoder) {
    enum { MOST_COSTS = 1 << 23, MOST_READS = 4096, BLOCKS_PER_WORKER = 8 };
    static const char what[] = "a batch of reads";
    NF_TRY(nf_build_read_model(context, chemistry, barcodes, count, &decoder->model));
    decoder->stride = nf_round_up(count, NF_BLOCK);
    const int64_t bytes = (int64_t)(sizeof(nf_segments) + (NF_MOST_EVENTS + 1) * sizeof(nf_event)) +
                          2 * decoder->stride;
    const int wanted = nf_workers_for(context, nf_ceil_div(nf_min(reads, MOST_READS), NF_BLOCK),
                                      (double)reads * SECONDS_PER_END);
    decoder->workers = nf_workers_with_room(context, wanted, 2.0 * sizeof(nf_decoder_scratch));
    NF_TRY(nf_alloc(context, NF_CPU, decoder->workers, sizeof(nf_decoder_scratch), what,
                    &decoder->scratch));
    int64_t room =
        context->device == NF_CUDA
            ? MOST_READS
            : nf_min(MOST_READS, (int64_t)decoder->workers * BLOCKS_PER_WORKER * NF_BLOCK);
    room = nf_max(1, nf_min(nf_min(room, reads), MOST_COSTS / decoder->stride));
    while (room > 1 && !nf_memory_fits(context, context->device, 3.0 * (double)(room * bytes)))
        room /= 2;
    decoder->room = room;
    for (int strand = 0; strand < chemistry->flanks.strands; strand++) {
        NF_TRY(
            nf_alloc(context, NF_CPU, room, sizeof(nf_segments), what, &decoder->segments[strand]));
        NF_TRY(nf_alloc(context, NF_CPU, room * (NF_MOST_EVENTS + 1), sizeof(nf_event), what,
                        &decoder->pools[strand]));
        NF_TRY(
            nf_alloc(context, NF_CPU, room, sizeof(nf_event_span), what, &decoder->spans[strand]));
        NF_TRY(nf_alloc(context, NF_CPU, room, sizeof(uint64_t), what, &decoder->fits[strand]));
        NF_TRY(nf_alloc(context, NF_CPU, room, sizeof(nf_read_end), what, &decoder->ends[strand]));
        NF_TRY(nf_alloc(context, NF_CPU, room * decoder->stride, sizeof(int16_t), what,
                        &decoder->costs[strand]));
    }
    return NF_OK;
}

static void find_events(const pass *job, int64_t first, int count, nf_segment_scratch *scratch) {
    enum { AT_ONCE = NF_COUNT_OF(scratch->samples) };
    const nf_read_decoder *decoder = job->decoder;
    for (int64_t group = first; group < first + count; group += AT_ONCE) {
        const int used = (int)nf_min(AT_ONCE, first + count - group);
        nf_read_end *ends = decoder->ends[job->strand] + group;
        nf_segments *segments = decoder->segments[job->strand] + group;
        int lengths[AT_ONCE];
        for (int at = 0; at < used; at++)
            lengths[at] =
                nf_scale_end(&decoder->model, job->reads + group + at, job->strand, job->is_bare,
                             scratch->samples[at], segments + at, ends + at);
        job->events->segment(scratch, lengths, used, job->strand == 1, segments);
        for (int at = 0; at < used; at++) {
            if (job->strand == 0 || segments[at].count < NF_MOST_EVENTS) continue;
            ends[at].origin += lengths[at];
            for (int t = 0; t < NF_MOST_EVENTS; t++)
                ends[at].origin -= (int64_t)segments[at].sizes[NF_EVENT_PAD + t];
        }
    }
}

/* Returns the number of rows. */
static int lay_side_by_side(const pass *job, int64_t first, int count, nf_event_row *rows) {
    const nf_read_decoder *decoder = job->decoder;
    int longest = 0;
    for (int lane = 0; lane < count; lane++)
        longest = (int)nf_max(longest, decoder->segments[job->strand][first + lane].count);
    for (int t = 0; t <= longest; t++)
        for (int lane = 0; lane < NF_BLOCK; lane++) {
            rows[t].levels[lane] = rows[t].weights[lane] = 0;
            rows[t].stays[lane] = rows[t].steps[lane] = BARRIER;
        }
    for (int lane = 0; lane < count; lane++) {
        const nf_segments *segments = decoder->segments[job->strand] + first + lane;
        const nf_read_end *end = decoder->ends[job->strand] + first + lane;
        nf_event_terms terms;
        job->events->weigh(segments, end->gain, end->offset, &decoder->model.background, &terms);
        for (int t = 0; t < segments->count; t++) {
            rows[t].levels[lane] = terms.levels[t];
            rows[t].weights[lane] = terms.weights[t];
            rows[t].stays[lane] = terms.stays[t];
            rows[t].steps[lane] = terms.steps[t];
        }
    }
    return longest + 1;
}

/* Spans every place where the flanks fit nearly as well as they do at their best. */
static void choose_span(const nf_event_row *rows, int lane, int events, int states,
                        nf_read_end *end) {
    enum { NEARLY = 7 * NF_NAT, LEAD = 16 };
    const int limit = end->other + NEARLY;
    int first = 0, last = events;
    while (rows[first].others[lane] > limit) first++;
    while (rows[last].others[lane] > limit) last--;
    end->first = (int)nf_max(0, first - LEAD);
    end->count = (int)nf_min(events, last + 5 * states / 2) + 1 - end->first;
}

/* Takes the block's events from the pool in one piece. */
static void offer_events(pass *job, int64_t first, int count, const nf_event_row *rows) {
    const nf_read_decoder *decoder = job->decoder;
    nf_read_end *ends = decoder->ends[job->strand] + first;
    int total = 0;
    for (int lane = 0; lane < count; lane++) total += ends[lane].count;
    int64_t used = __atomic_fetch_add(&job->work.pool_size, total, __ATOMIC_RELAXED);
    for (int lane = 0; lane < count; lane++) {
        decoder->spans[job->strand][first + lane] =
            (nf_event_span){(int32_t)used, ends[lane].count};
        for (int t = 0; t < ends[lane].count; t++) {
            const nf_event_row *row = rows + ends[lane].first + t;
            decoder->pools[job->strand][used++] =
                (nf_event){row->levels[lane], row->weights[lane], row->stays[lane],
                           row->steps[lane],  row->entries[lane], row->exits[lane]};
        }
    }
}

static nf_status prepare_block(void *state, int64_t block, int worker) {
    pass *job = state;
    const nf_read_decoder *decoder = job->decoder;
    const int64_t first = block * NF_BLOCK;
    const int count = (int)nf_min(NF_BLOCK, job->count - first);
    nf_event_row *rows = decoder->scratch[worker].rows;
    if (!job->is_second) find_events(job, first, count, &decoder->scratch[worker].samples);
    int16_t stumps[NF_BLOCK];
    job->viterbi->flanks(&decoder->model.others[job->strand], rows,
                         lay_side_by_side(job, first, count, rows), stumps);
    for (int lane = 0; lane < count; lane++) {
        nf_read_end *end = decoder->ends[job->strand] + first + lane;
        if (end->fault) continue;
        const int events = decoder->segments[job->strand][first + lane].count;
        end->other = 0;
        end->stump = stumps[lane];
        for (int t = 0; t <= events; t++)
            end->other = (int)nf_min(end->other, rows[t].others[lane]);
        if (job->is_bare)
            end->count = events + 1;
        else if (!job->is_second)
            choose_span(rows, lane, events, decoder->model.tables[0].states, end);
    }
    offer_events(job, first, count, rows);
    return NF_OK;
}

static pass open_pass(const nf_context *context, const nf_read_decoder *decoder, int strand,
                      const nf_array *reads, int64_t count) {
    return (pass){decoder,
                  nf_event_kernels_for(context->isa),
                  nf_viterbi_kernels_for(context->isa),
                  strand,
                  reads,
                  count,
                  .work = {.table = &decoder->model.tables[strand],
                           decoder->pools[strand],
                           0,
                           decoder->spans[strand],
                           count,
                           decoder->fits[strand]}};
}

static nf_status refit_block(void *state, int64_t block, int worker) {
    (void)worker;
    const pass *job = state;
    const nf_viterbi_work *work = &job->work;
    for (int64_t at = block * NF_BLOCK; at < nf_min((block + 1) * NF_BLOCK, job->count); at++)
        if (work->spans[at].count > 0)
            nf_refit_end(work->table, work->fits[at], work->pool + work->spans[at].first,
                         job->decoder->segments[job->strand] + at,
                         job->decoder->ends[job->strand] + at);
    return NF_OK;
}

static nf_status prepare(nf_context *context, pass *job) {
    const int64_t blocks = nf_ceil_div(job->count, NF_BLOCK);
    if (job->is_second) {
        NF_TRY(nf_parallel_for(context, job->decoder->workers, blocks, refit_block, job));
        job->work.costs = job->decoder->costs[job->strand];
    }
    job->work.pool_size = 0;
    return nf_parallel_for(context, job->decoder->workers, blocks, prepare_block, job);
}

/* The passes take turns, so that the host prepares one while the GPU scores the other. */
static nf_status run_passes(nf_context *context, pass *passes, int count, int rounds) {
    const nf_barcode_ops *ops = nf_barcode_ops_of(context);
    const nf_scope scope = nf_scope_open(context);
    const pass *running = NULL;
    for (int turn = 0; turn < count * rounds; turn++) {
        pass *job = passes + turn % count;
        job->is_second = turn >= count;
        if (running == job) NF_TRY(ops->finish_viterbi(context, &running->work));
        NF_TRY(prepare(context, job));
        if (running && running != job) NF_TRY(ops->finish_viterbi(context, &running->work));
        running = job->work.pool_size > 0 ? job : NULL;
        if (running) NF_TRY(ops->start_viterbi(context, &job->work));
    }
    if (running) NF_TRY(ops->finish_viterbi(context, &running->work));
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_decode_reads(nf_context *context, const nf_read_decoder *decoder, int strands,
                          const nf_array *reads, int64_t count) {
    pass passes[] = {open_pass(context, decoder, 0, reads, count),
                     open_pass(context, decoder, strands - 1, reads, count)};
    return run_passes(context, passes, strands, 2);
}

nf_status nf_decode_bare(nf_context *context, const nf_read_decoder *decoder, int strand,
                         const nf_array *reads, int64_t count) {
    pass job = open_pass(context, decoder, strand, reads, count);
    job.is_bare = true;
    return run_passes(context, &job, 1, 1);
}
