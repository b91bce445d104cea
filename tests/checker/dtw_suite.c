/* The shapes on which the DTW kernels are checked. */
#include "dtw_case.h"

/* Random options for series of about `length` samples. */
static dtw_shape random_options(checker *run, int64_t length) {
    static const int64_t channels[] = {2, 2, 3, 4, 5, 6, 7, 9, 13, 17, 26, 35, 65};
    static const double penalties[] = {0.1, 1, 25};
    dtw_shape shape = {
        .channels = one_in(run, 4) ? RANDOM_OF(run, channels) : 1,
        .dtype = one_in(run, 2) ? NF_FLOAT32 : NF_FLOAT64,
        .measure = NF_MEASURE_INIT,
        .data = one_in(run, 2) ? WALKS : (data_kind)random_between(run, 0, DATA_KINDS - 1),
    };
    nf_measure *measure = &shape.measure;
    measure->cost = one_in(run, 2) ? NF_COST_SQUARED : NF_COST_ABSOLUTE;
    measure->root = !one_in(run, 4);
    measure->penalty = one_in(run, 3) ? RANDOM_OF(run, penalties) : 0;
    measure->normalize = one_in(run, 5) ? NF_NORMALIZE_Z : NF_NORMALIZE_NONE;
    if (!measure->normalize && one_in(run, 5))
        measure->open_ends = true;
    else if (one_in(run, 2))
        measure->radius = random_between(run, 0, one_in(run, 2) ? 5 : length);
    return shape;
}

/* Just round a power of two, or anything. */
static int64_t awkward(checker *run, int64_t most) {
    int64_t power = 1;
    for (int64_t doublings = random_between(run, 0, 12); doublings > 0 && 2 * power < most;
         doublings--)
        power *= 2;
    return one_in(run, 2) ? nf_max(1, power + random_between(run, -1, 1))
                          : random_between(run, 1, most);
}

static side_shape random_side(checker *run, int64_t count, int64_t length) {
    side_shape sizes = {awkward(run, count), 0, awkward(run, length)};
    sizes.shortest = one_in(run, 3) ? random_between(run, 1, sizes.longest) : sizes.longest;
    return sizes;
}

static void make_msm(checker *run, nf_measure *measure) {
    static const double costs[] = {0, 0.1, 1, 25};
    measure->metric = NF_METRIC_MSM;
    measure->c = RANDOM_OF(run, costs);
    measure->penalty = 0;
    measure->open_ends = false;
}

/* Now and then turns a Euclidean shape into one of cosine or dot, or stores it in 16 bits. */
static void vary_vectors(checker *run, dtw_shape *shape) {
    if (shape->dtype == NF_FLOAT32 && one_in(run, 3))
        shape->stored = one_in(run, 2) ? NF_FLOAT16 : NF_BFLOAT16;
    if (one_in(run, 2)) return;
    shape->measure = (nf_measure)NF_MEASURE_INIT;
    shape->measure.metric = one_in(run, 2) ? NF_METRIC_COSINE : NF_METRIC_DOT;
}

static void check_random(checker *run, int64_t x_count, int64_t y_count, int64_t length,
                         double most_cells) {
    dtw_shape shape;
    double cells;
    do {
        shape = random_options(run, length);
        shape.x = random_side(run, x_count, length);
        shape.y = random_side(run, y_count, length);
        if (one_in(run, 2)) {
            shape.y.shortest = shape.x.shortest;
            shape.y.longest = shape.x.longest;
        }
        if (one_in(run, 5)) {
            shape.measure.metric = NF_METRIC_EUCLIDEAN;
            shape.measure.open_ends = false;
            shape.x.shortest = shape.y.shortest = shape.y.longest = shape.x.longest;
            vary_vectors(run, &shape);
        } else if (one_in(run, 5)) {
            make_msm(run, &shape.measure);
        }
        if (x_count == y_count && one_in(run, 2)) shape.y = (side_shape){0, 0, 0};
        const side_shape *y = shape.y.count ? &shape.y : &shape.x;
        cells = (double)(shape.x.count * y->count * shape.channels) *
                nf_dtw_cells(shape.measure.radius, shape.x.longest, y->longest);
    } while (cells > most_cells);
    check_dtw_shape(run, shape);
}

/* Narrow bands on series far longer than any tile. */
static void check_long_band(checker *run) {
    dtw_shape shape = random_options(run, 300);
    shape.channels = nf_min(shape.channels, 2);
    shape.measure.open_ends = false;
    shape.measure.radius = awkward(run, 100);
    if (one_in(run, 3)) make_msm(run, &shape.measure);
    const int64_t length = random_between(run, 3000, 13000);
    shape.x = (side_shape){random_between(run, 1, 2), length - 40, length};
    shape.y = (side_shape){random_between(run, 1, 2), length - 40, length};
    check_dtw_shape(run, shape);
}

/* Enough candidates for lower bounds to be used. */
static void check_pruning(checker *run) {
    dtw_shape shape = random_options(run, 12);
    const int64_t length = random_between(run, 30, 70);
    shape.channels = nf_min(shape.channels, 2);
    shape.measure.open_ends = false;
    shape.measure.radius = random_between(run, 1, 8);
    shape.x =
        (side_shape){random_between(run, 1, 12), one_in(run, 5) ? length - 3 : length, length};
    shape.y = (side_shape){random_between(run, 600, 1500), shape.x.shortest, length};
    if (one_in(run, 4)) { /* the GPU's bounds without a band */
        shape.measure.radius = NF_NO_RADIUS;
        shape.measure.penalty = 0;
        shape.channels = 1;
        shape.x.shortest = shape.x.longest = length + 45;
        shape.y = (side_shape){600, 80, 80};
    }
    if (one_in(run, 6)) {
        shape.x.count = random_between(run, 130, 200);
        shape.y.count = 0;
    }
    check_dtw_shape(run, shape);
}

/* Enough points for the CPU's tree, or for its GEMM filter. */
static void check_points(checker *run) {
    dtw_shape shape = random_options(run, 1);
    const bool for_tree = one_in(run, 2);
    const int64_t length = random_between(run, 1, for_tree ? 3 : 40);
    const bool absolute = shape.measure.cost == NF_COST_ABSOLUTE;
    shape.channels = for_tree ? 1 : nf_min(shape.channels, 2);
    shape.measure.metric = NF_METRIC_EUCLIDEAN;
    shape.measure.open_ends = false;
    if (!for_tree) shape.measure.cost = NF_COST_SQUARED;
    const int64_t queries = for_tree ? (absolute ? 8 : 64) * (length + 2) * (length + 2) : 48;
    shape.x = (side_shape){queries + random_between(run, 0, 60), length, length};
    shape.y = (side_shape){random_between(run, 512, queries > 500 ? 700 : 2500), length, length};
    if (queries > 500 && length == 1) shape.y.count = 0;
    vary_vectors(run, &shape);
    check_dtw_shape(run, shape);
}

/* Few enough queries for a shortlist. */
static void check_shortlist(checker *run) {
    dtw_shape shape = random_options(run, 1);
    const int64_t length = 15 + awkward(run, 100), queries = awkward(run, one_in(run, 4) ? 16 : 3);
    shape.as_large_job = true;
    shape.channels = nf_min(shape.channels, 2);
    shape.measure = (nf_measure)NF_MEASURE_INIT;
    shape.measure.metric = NF_METRIC_EUCLIDEAN;
    shape.measure.root = one_in(run, 2);
    shape.x = (side_shape){queries, length, length};
    shape.y = (side_shape){400 * queries + awkward(run, 1000), length, length};
    vary_vectors(run, &shape);
    check_dtw_shape(run, shape);
}

/* The GPU's GEMM filter, over runs of candidates and depths round the sizes of its buffers. */
static void check_gpu_points(checker *run) {
    dtw_shape shape = random_options(run, 1);
    const int64_t length = 15 + awkward(run, 400);
    shape.gpu_only = true;
    shape.channels = 1;
    shape.measure.metric = NF_METRIC_EUCLIDEAN;
    shape.measure.cost = NF_COST_SQUARED;
    shape.measure.open_ends = false;
    shape.x = (side_shape){awkward(run, 20000 / length), length, length};
    shape.y = (side_shape){256 + awkward(run, 3000), length, length};
    if (shape.x.count > 256 && one_in(run, 2)) shape.y.count = 0;
    vary_vectors(run, &shape);
    check_dtw_shape(run, shape);
}

/* The GPU's k-d tree, with up to four levels; or its scan for a few queries. */
static void check_gpu_searches(checker *run) {
    dtw_shape shape = random_options(run, 1);
    const bool for_tree = one_in(run, 2);
    const int64_t length = for_tree ? random_between(run, 1, 15) : 15 + awkward(run, 200);
    shape.gpu_only = true;
    shape.channels = 1;
    shape.measure.metric = NF_METRIC_EUCLIDEAN;
    shape.measure.open_ends = false;
    shape.y = (side_shape){31 + awkward(run, one_in(run, 8) ? 40000 : 3000), length, length};
    shape.x = (side_shape){awkward(run, for_tree ? 300000 / shape.y.count : 16), length, length};
    if (for_tree && shape.x.count > 32 && shape.x.count < 600 && one_in(run, 2)) shape.y.count = 0;
    check_dtw_shape(run, shape);
}

/* The GPU has a kernel for each count of columns or diagonals a lane, so sweep the widths. */
static void check_gpu_widths(checker *run) {
    for (int64_t width = 1; width < 2700; width += 1 + width / (run->quick ? 6 : 60)) {
        for (int repeat = 0; repeat < (run->quick ? 2 : 12); repeat++) {
            dtw_shape shape = random_options(run, width);
            const bool banded = repeat % 2 && width < 1200;
            const int64_t count = 2 + 150 / width;
            shape.gpu_only = true;
            shape.measure.open_ends &= !banded;
            shape.measure.radius = banded ? width / 2 : NF_NO_RADIUS;
            shape.x = (side_shape){3, 1, 40};
            shape.y = (side_shape){count, width, width};
            if (banded) {
                const int64_t length = width / 2 + random_between(run, 3, 40);
                shape.x = (side_shape){width > 200 ? 1 : 5, length - one_in(run, 2), length};
                shape.y = (side_shape){count, length, length};
            }
            check_dtw_shape(run, shape);
        }
    }
}

/* In plain float32 it has one for nearly every count from 33 to 64. */
static void check_gpu_wide_lanes(checker *run) {
    for (int64_t columns = 33; columns <= 64; columns++) {
        for (int repeat = 0; repeat < (run->quick ? 2 : 6); repeat++) {
            /* No other count serves four full lanes better. */
            const int64_t lanes = repeat < 2 ? 4 : 1 << random_between(run, 0, 4);
            const int64_t spare = repeat < 2 ? 0 : random_between(run, 0, lanes - 1);
            const int64_t width = lanes * columns - spare;
            dtw_shape shape = random_options(run, width);
            shape.gpu_only = shape.as_large_job = true;
            shape.channels = 1;
            shape.dtype = NF_FLOAT32;
            shape.measure.cost = repeat % 2 ? NF_COST_SQUARED : NF_COST_ABSOLUTE;
            shape.measure.penalty = 0;
            shape.measure.radius = NF_NO_RADIUS;
            shape.x = (side_shape){5, 1, 40};
            shape.y = (side_shape){3, width, width};
            check_dtw_shape(run, shape);
        }
    }
}

/* Selections whose rounds the GPU starts with bounds in half precision. */
static void check_gpu_selection(checker *run) {
    const int64_t length = 31 + awkward(run, one_in(run, 4) ? 490 : 100);
    dtw_shape shape = random_options(run, length);
    shape.gpu_only = true;
    shape.channels = 1;
    shape.dtype = NF_FLOAT32;
    shape.measure.open_ends = false;
    shape.measure.penalty = 0;
    shape.measure.radius = NF_NO_RADIUS;
    shape.x = (side_shape){random_between(run, 2, 3000 / length), length, length};
    check_dtw_shape(run, shape);
}

void check_dtw(checker *run) {
    static const struct {
        int cases;
        int64_t x_count, y_count, length;
        double most_cells;
    } families[] = {
        {600, 5, 5, 12, 1e5},    /* shorter than a pass, fewer than a vector */
        {400, 40, 40, 40, 1e6},  /* round the sizes of vectors and passes */
        {60, 300, 300, 10, 4e6}, /* several blocks and slices; long selections */
        {60, 2, 200, 200, 3e6},  /* one against many */
        {60, 200, 2, 200, 3e6},  /* many against one */
        {60, 20, 20, 400, 6e6},  /* middling */
        {60, 2, 2, 3500, 1.2e7}, /* few and long: wavefronts */
        {6, 1500, 1500, 3, 1e7}, /* very many */
    };
    const int divisor = run->quick ? 8 : 1;
    for (size_t at = 0; at < NF_COUNT_OF(families); at++)
        for (int repeat = 0; repeat < families[at].cases / divisor; repeat++)
            check_random(run, families[at].x_count, families[at].y_count, families[at].length,
                         families[at].most_cells / (run->quick ? 3 : 1));
    for (int repeat = 0; repeat < 16 / divisor; repeat++) check_long_band(run);
    for (int repeat = 0; repeat < 40 / divisor; repeat++) check_pruning(run);
    for (int repeat = 0; repeat < 32 / divisor; repeat++) check_points(run);
    for (int repeat = 0; repeat < 64 / divisor; repeat++) check_shortlist(run);
    for (int repeat = 0; repeat < 120 / divisor; repeat++) check_gpu_points(run);
    for (int repeat = 0; repeat < 120 / divisor; repeat++) check_gpu_searches(run);
    check_gpu_widths(run);
    check_gpu_wide_lanes(run);
    for (int repeat = 0; repeat < 120 / divisor; repeat++) check_gpu_selection(run);
}
