/* Nanopore barcodes: designing and checking a kit, and sorting raw reads. Part of nearfar.h.
 *
 * A pore model is a host array of 4^k expected currents, in any unit, for the k-mers of ACGT in
 * alphabetical order; k is 1 to 10. `flanks` is "native", "rapid" or "FRONT,REAR". NULL is
 * the kit's own, or else "native". Results are the same on every instruction set, thread count and
 * GPU. */
#ifndef NEARFAR_BARCODES_H
#define NEARFAR_BARCODES_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Up to 100,000 barcodes without their flanks, all of one length from 4 to 64 bases. */
typedef struct nf_kit {
    const char *const *sequences;
    const char *const *names; /* or NULL */
    int64_t count;
    const char *flanks; /* or NULL */
} nf_kit;

/* Reads FASTA, a sequence a line, or a table of names and barcodes, also in JSON. The result holds
 * the texts "sequences" and "names", and one text "flanks" if the file states them. `encoding` is
 * as in nf_load. */
NF_API nf_status nf_load_kit(nf_context *context, const char *path, const char *encoding,
                             nf_result **result);

/* A view of the kit in a result of nf_load_kit or nf_barcodes_design. */
NF_API nf_kit nf_result_kit(const nf_result *result);

/* Reads a table of k-mers and their levels, in any order: with a column level_mean, or of just
 * those two columns. The result holds "levels", float64 (4^k). */
NF_API nf_status nf_load_pore_model(nf_context *context, const char *path, nf_result **result);

/* Runs, repeats, stems and motifs are sought in the barcode between its flanks, and count where
 * they take in a base of the barcode. */
typedef struct nf_design_options {
    uint64_t struct_size;
    const char *flanks;
    const char *gc;    /* "LEAST-MOST"; NULL is "0.4-0.6" */
    const char *avoid; /* motifs in IUPAC letters, with commas; on either strand */
    int64_t max_run;
    int64_t max_repeat; /* copies of two different bases, as in CACACA */
    int64_t max_stem;   /* of a hairpin with a loop of 3 bases or more */
    int64_t min_edit;   /* also to reverse complements; 0 chooses by count and length */
    uint64_t seed;
    int64_t rounds; /* each tries 15 mutations of each barcode; 0 chooses by count */
} nf_design_options;
#define NF_DESIGN_OPTIONS_INIT                                                                     \
    { sizeof(nf_design_options), NULL, NULL, NULL, 3, 4, 5, 0, 0, 0 }

/* Designs a kit of `count` barcodes whose expected signals lie far apart. It starts with those of
 * `keep`, which may be NULL. Takes O(rounds count^2 length) time. If the constraints cannot be met,
 * the NF_ERROR_VALUE names the one that binds. The result holds the texts
 *   "sequences", "names"
 *   "flanks"  one text
 *   "forward", "reverse"  each barcode between its flanks, and the reverse complement of that
 *   "arrangement"  one TOML text for Dorado; missing if the kept names are not numbered from 1
 * and the arrays
 *   "least_distance"  float64 (1), between two barcodes' expected signals
 *   "least_edit"      int64 (1), the least edit distance
 *   "levels"          float32 (count, k-mers), the forward strand's expected signals */
NF_API nf_status nf_barcodes_design(nf_context *context, int64_t count, int64_t length,
                                    const nf_kit *keep, const nf_array *pore_model,
                                    const nf_design_options *options, nf_result **result);

/* The constraints are those of nf_design_options. */
typedef struct nf_review_options {
    uint64_t struct_size;
    const char *flanks, *gc, *avoid;
    int64_t max_run, max_repeat, max_stem, min_edit;
    uint64_t seed;
    int64_t reads; /* simulated for the kit, and as many for a random one */
    double noise;  /* as in nf_simulate_options */
} nf_review_options;
#define NF_REVIEW_OPTIONS_INIT                                                                     \
    { sizeof(nf_review_options), NULL, NULL, NULL, 3, 4, 5, 0, 0, 40000, 1.25 }

/* Judges a kit of n barcodes, where n is 2 or more. The result holds the arrays
 *   "nearest", "distances"            int64, float64 (n): by expected signal
 *   "edit_nearest", "edit_distances"  int64 (n): also to reverse complements, its own included
 *   "random_distances"                float64 (n): "distances" of a random kit of the same size
 *   "errors"                          int64 (n): its simulated reads that fit another one best
 *   "error", "random_error"           float64 (1): the share of such reads in each kit
 *   "min_edit"                        int64 (1): that of the options, or the one chosen
 *   "closest_pair"                    int64 (2)
 *   "closest_levels"                  float64 (2, k-mers): their expected signals
 * and the texts "broken": for each barcode, the constraints that it breaks, with spaces between. */
NF_API nf_status nf_barcodes_check(nf_context *context, const nf_kit *kit,
                                   const nf_array *pore_model, const nf_review_options *options,
                                   nf_result **result);

typedef struct nf_simulate_options {
    uint64_t struct_size;
    const char *flanks;
    int64_t insert; /* the mean number of bases between a read's barcodes */
    double noise;   /* multiplies every error of the signal */
    double foreign; /* the share of reads with a random barcode */
    double blank;   /* the share with none */
    uint64_t seed;
    int64_t first; /* the number of the first read, so that a long run can be made in parts */
} nf_simulate_options;
#define NF_SIMULATE_OPTIONS_INIT                                                                   \
    { sizeof(nf_simulate_options), NULL, 500, 1.0, 0.0, 0.0, 0, 0 }

enum { NF_BLANK_READ = -1, NF_FOREIGN_READ = -2 };

/* Simulates `count` raw reads. The result holds a collection of float32 picoamperes, for
 * nf_result_collection, and "barcodes", int64 (count): an index, or one of the two above. */
NF_API nf_status nf_barcodes_simulate(nf_context *context, const nf_kit *kit,
                                      const nf_array *pore_model, int64_t count,
                                      const nf_simulate_options *options, nf_result **result);

typedef struct nf_demux_options {
    uint64_t struct_size;
    const char *flanks;
    double min_score, min_margin;
} nf_demux_options;
#define NF_DEMUX_OPTIONS_INIT                                                                      \
    { sizeof(nf_demux_options), NULL, 8.5, 3.0 }

typedef enum nf_reason {
    NF_REASON_NONE = 0, /* the read has a barcode */
    NF_REASON_TOO_SHORT = 1,
    NF_REASON_DAMAGED = 2,       /* it is flat, or not finite */
    NF_REASON_NO_BARCODE = 3,    /* neither the flanks nor a barcode were found */
    NF_REASON_OTHER_BARCODE = 4, /* the flanks were, but no barcode of the kit fits */
    NF_REASON_AMBIGUOUS = 5,     /* the runner-up is within the margin */
    NF_REASON_ENDS_DISAGREE = 6,
    NF_REASON_COUNT = 7
} nf_reason;

/* Such as "too_short"; empty for NF_REASON_NONE, and NULL for no nf_reason. */
NF_API const char *nf_reason_name(int64_t reason);

/* Samples further than this from both ends of a read are never looked at, and may be cut out. */
enum { NF_DEMUX_REACH = 9216 };

/* Finds the barcode of each of `count` raw reads: host arrays of one dimension, in picoamperes or
 * any unit that rises with them. NaN at the end is padding. A bad read gets a reason, and is no
 * error. Takes O(count barcodes
 * length^2) time. The result holds arrays of shape (count):
 *   "barcodes"        int64: the index in the kit, or -1
 *   "reasons"         int64: an nf_reason
 *   "scores"          float64: the best barcode's log-odds over one from outside the kit
 *   "margins"         float64: its lead over the runner-up
 *   "starts", "ends"  int64: the samples that it spans, or -1 */
NF_API nf_status nf_demux(nf_context *context, const nf_array *signals, int64_t count,
                          const nf_kit *kit, const nf_array *pore_model,
                          const nf_demux_options *options, nf_result **result);

#ifdef __cplusplus
}
#endif

#endif
