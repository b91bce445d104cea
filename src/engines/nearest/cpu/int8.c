/* The products of the GEMM filter from int8 operands, with exact sums: by AMX's tiles, or by
 * AVX-512's dot products (VNNI). gemm.h has the layouts. */
#include "engines/nearest/cpu/gemm.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engines/nearest/margins.h"

#define WITH(features) __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl," features)))
#define INLINE static inline __attribute__((always_inline))
#define EACH(at, count) _Pragma("GCC unroll 32") for (int64_t at = 0; (at) < (count); (at)++)

enum {
    LANES = 16,
    ROWS = NF_MOST_PANEL_ROWS,
    HEAD = NF_INT8_OFFSET * ROWS,
    RUN_WORDS = NF_INT8_RUN / 4
};

#define TERM(panel, term, v) ((panel) + (int64_t)(term)*ROWS + (v)*LANES)

static int64_t words_of(int64_t d) {
    return nf_words_of((nf_group_form){.is_int8 = true}, d);
}

WITH("avx2")
static void quantize(const float *panel, const float *norms_squared, int64_t d, float *to) {
    __m512 scales[2], inverses[2], residuals[2] = {0};
    EACH(v, 2) scales[v] = _mm512_setzero_ps();
    for (int64_t column = 0; column < d; column++) EACH(v, 2)
    scales[v] =
        _mm512_max_ps(scales[v], _mm512_abs_ps(_mm512_loadu_ps(panel + column * ROWS + v * LANES)));
    EACH(v, 2) {
        EACH(lane, LANES) scales[v][lane] = nf_int8_scale(scales[v][lane]);
        inverses[v] = 1 / scales[v];
    }
    for (int64_t word = 0; word < words_of(d) - NF_INT8_TERMS; word++) {
        EACH(v, 2) {
            __m512i bytes = _mm512_set1_epi8(-128);
            __m512 squares = {0};
            EACH(at, 4) {
                if (4 * word + at >= d) break;
                const __m512 value = _mm512_loadu_ps(panel + (4 * word + at) * ROWS + v * LANES);
                const __m512 whole = NF_NEAREST_WHOLE(value * inverses[v]);
                const __m512 left = _mm512_fnmadd_ps(whole, scales[v], value);
                squares = _mm512_fmadd_ps(left, left, squares);
                bytes = _mm512_add_epi32(
                    bytes, _mm512_slli_epi32(_mm512_cvtps_epi32(whole), 8 * (unsigned)at));
            }
            residuals[v] += squares;
            _mm512_storeu_si512(to + HEAD + word * ROWS + v * LANES, bytes);
        }
    }
    EACH(v, 2) {
        const __m512 residual = NF_RESIDUAL_BOUND(_mm512_sqrt_ps(residuals[v]), scales[v]);
        const __m512 norm =
            NF_NORM_BOUND(_mm512_sqrt_ps(_mm512_loadu_ps(norms_squared + v * LANES)));
        _mm512_storeu_ps(TERM(to, NF_INT8_SCALE, v), scales[v]);
        _mm512_storeu_ps(TERM(to, NF_INT8_RESIDUAL, v), residual);
        _mm512_storeu_ps(TERM(to, NF_INT8_NORM, v), norm + residual);
    }
}

/* ---- The epilogues, for point `at` of a group ---- */

typedef __m512i point_sums[2];

WITH("avx2") INLINE __m512i offset_of(const float *group, int64_t size, int64_t at) {
    return _mm512_castps_si512(_mm512_set1_ps(group[NF_INT8_OFFSET * size + at]));
}

WITH("avx2")
INLINE __m512 score_of(const float *group, int64_t size, int64_t at, const float *panel, int64_t v,
                       __m512i sum, __m512 bias) {
    bias = _mm512_fnmadd_ps(_mm512_loadu_ps(TERM(panel, NF_INT8_RESIDUAL, v)),
                            _mm512_set1_ps(group[NF_INT8_NORM * size + at]), bias);
    bias = _mm512_fnmadd_ps(_mm512_loadu_ps(TERM(panel, NF_INT8_NORM, v)),
                            _mm512_set1_ps(group[NF_INT8_RESIDUAL * size + at]), bias);
    return _mm512_fmadd_ps(_mm512_cvtepi32_ps(sum) * _mm512_loadu_ps(TERM(panel, NF_INT8_SCALE, v)),
                           _mm512_set1_ps(group[NF_INT8_SCALE * size + at]), bias);
}

WITH("avx2")
INLINE void store(const float *group, int64_t size, int64_t at, const float *biases,
                  const float *panel, const point_sums sums, float *scores) {
    EACH(v, 2)
    _mm512_storeu_ps(scores + at * ROWS + v * LANES,
                     score_of(group, size, at, panel, v, sums[v], _mm512_set1_ps(biases[at])));
}

/* Returns the query's bit, if it passes. */
WITH("avx2")
INLINE unsigned test(nf_threshold_job *job, int64_t size, int64_t at, const float *biases,
                     const point_sums sums) {
    __m512 scores[2];
    EACH(v, 2)
    scores[v] = score_of(job->group, size, at, biases + ROWS, v, sums[v],
                         _mm512_loadu_ps(biases + v * LANES));
    if (__builtin_expect(!_mm512_cmp_ps_mask(_mm512_min_ps(scores[0], scores[1]),
                                             _mm512_set1_ps(job->limits[at]), _CMP_LE_OQ),
                         1))
        return 0;
    EACH(v, 2) _mm512_storeu_ps(job->scores[at] + v * LANES, scores[v]);
    return 1U << at;
}

/* ---- VNNI ---- */

enum { DOT_GROUP = 12 };

/* GCC would copy the sums between registers round its intrinsic. */
#define ADD_DOTS(sums, lanes, four)                                                                \
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(lanes), "v"(four))

WITH("avx2")
INLINE void multiply_dots(const float *group, const float *panel, int64_t d, point_sums *sums) {
    EACH(at, DOT_GROUP) sums[at][0] = sums[at][1] = offset_of(group, DOT_GROUP, at);
    group += (int64_t)NF_INT8_TERMS * DOT_GROUP;
    panel += HEAD;
    for (int64_t word = 0; 4 * word < d; word++, panel += ROWS) {
        const __m512i low = _mm512_loadu_si512(panel), high = _mm512_loadu_si512(panel + LANES);
        EACH(at, DOT_GROUP) {
            const __m512 four = _mm512_set1_ps(group[at * RUN_WORDS]);
            ADD_DOTS(sums[at][0], low, four);
            ADD_DOTS(sums[at][1], high, four);
        }
        group += word % RUN_WORDS == RUN_WORDS - 1 ? (DOT_GROUP - 1) * RUN_WORDS + 1 : 1;
    }
}

WITH("avx2")
static void score_by_dots(const float *group, const float *biases, const float *panel, int64_t d,
                          float *scores) {
    point_sums sums[DOT_GROUP];
    multiply_dots(group, panel, d, sums);
    EACH(at, DOT_GROUP) store(group, DOT_GROUP, at, biases, panel, sums[at], scores);
}

WITH("avx2") static int64_t find_by_dots(nf_threshold_job *job, int64_t first, int64_t end) {
    for (; first < end; first++) {
        const float *biases = job->panels + first * (1 + words_of(job->d)) * ROWS;
        point_sums sums[DOT_GROUP];
        multiply_dots(job->group, biases + ROWS, job->d, sums);
        unsigned passing = 0;
        EACH(at, DOT_GROUP) passing |= test(job, DOT_GROUP, at, biases, sums[at]);
        job->passing = passing;
        if (passing) break;
    }
    return first;
}

/* ---- AMX: tiles 0 to 3 hold 32 x 32 sums, 4 and 5 the group, and 6 and 7 the panel ---- */

enum { TILE_GROUP = 32, TILE_ROWS = 16, PITCH = ROWS * sizeof(float) };

/* GCC does not know that the tile instructions read and write memory. */
#define FENCE(data) __asm__ volatile("" ::"r"(data) : "memory")

WITH("amx-tile") static void open_tiles(void) {
    static const struct {
        _Alignas(64) uint8_t palette[16];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {{1}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    FENCE(&shapes);
    _tile_loadconfig(&shapes);
}

WITH("amx-tile") static void close_tiles(void) {
    _tile_release();
}

WITH("amx-tile,amx-int8")
INLINE void multiply_tiles(const float *group, const float *panel, int64_t d, point_sums *sums) {
    const float *words = group + (int64_t)NF_INT8_TERMS * TILE_GROUP;
    FENCE(sums);
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int64_t word = 0; 4 * word < d; word += RUN_WORDS) {
        _tile_loadd(4, words + word * TILE_GROUP, 64);
        _tile_loadd(6, panel + HEAD + word * ROWS, PITCH);
        _tile_dpbsud(0, 4, 6);
        _tile_loadd(7, panel + HEAD + word * ROWS + LANES, PITCH);
        _tile_dpbsud(1, 4, 7);
        _tile_loadd(5, words + word * TILE_GROUP + (int64_t)TILE_ROWS * RUN_WORDS, 64);
        _tile_dpbsud(2, 5, 6);
        _tile_dpbsud(3, 5, 7);
    }
    _tile_stored(0, &sums[0][0], PITCH);
    _tile_stored(1, &sums[0][1], PITCH);
    _tile_stored(2, &sums[TILE_ROWS][0], PITCH);
    _tile_stored(3, &sums[TILE_ROWS][1], PITCH);
    FENCE(sums);
}

#define TILE_SUMS(sums, group, at)                                                                 \
    ((point_sums){_mm512_add_epi32((sums)[at][0], offset_of(group, TILE_GROUP, at)),               \
                  _mm512_add_epi32((sums)[at][1], offset_of(group, TILE_GROUP, at))})

WITH("amx-tile,amx-int8")
static void score_by_tiles(const float *group, const float *biases, const float *panel, int64_t d,
                           float *scores) {
    point_sums sums[TILE_GROUP];
    multiply_tiles(group, panel, d, sums);
    EACH(at, TILE_GROUP)
    store(group, TILE_GROUP, at, biases, panel, TILE_SUMS(sums, group, at), scores);
}

WITH("amx-tile,amx-int8")
static int64_t find_by_tiles(nf_threshold_job *job, int64_t first, int64_t end) {
    for (; first < end; first++) {
        const float *biases = job->panels + first * (1 + words_of(job->d)) * ROWS;
        point_sums sums[TILE_GROUP];
        multiply_tiles(job->group, biases + ROWS, job->d, sums);
        unsigned passing = 0;
        EACH(at, TILE_GROUP)
        passing |= test(job, TILE_GROUP, at, biases, TILE_SUMS(sums, job->group, at));
        job->passing = passing;
        if (passing) break;
    }
    return first;
}

/* ---- Choosing ---- */

static nf_product_kernels chosen;

static void choose(void) {
    enum { AMX_TILE = 1 << 24, AMX_INT8 = 1 << 25, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    unsigned unused, features = 0;
    (void)__get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
    if ((features & AMX_INT8) && (features & AMX_TILE) &&
        syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0)
        chosen = (nf_product_kernels){{TILE_GROUP, true}, ROWS, quantize,       open_tiles,
                                      close_tiles,        NULL, score_by_tiles, find_by_tiles};
    else if (__builtin_cpu_supports("avx512vnni"))
        chosen = (nf_product_kernels){{DOT_GROUP, true}, ROWS,        quantize, NULL, NULL, NULL,
                                      score_by_dots,     find_by_dots};
    chosen.square = nf_product_kernels_for(NF_ISA_AVX512)->square;
}

const nf_product_kernels *nf_int8_kernels_for(nf_isa isa, int64_t d) {
    /* Narrow points lie closer together than int8 can tell. The other limit is that of margins.h.
     */
    enum { LEAST_D = 24, MOST_D = 1 << 13 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (isa != NF_ISA_AVX512 || d < LEAST_D || d > MOST_D) return NULL;
    (void)pthread_once(&once, choose);
    return chosen.find ? &chosen : NULL;
}

#else

const nf_product_kernels *nf_int8_kernels_for(nf_isa isa, int64_t d) {
    (void)isa, (void)d;
    return NULL;
}

#endif
