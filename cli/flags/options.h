/* The commands and their flags, which come from the library's option tables and the command's own.
 */
#ifndef CLI_FLAGS_OPTIONS_H
#define CLI_FLAGS_OPTIONS_H

#include "../../src/core/options.h"
#include "base.h"

enum { MOST_INPUTS = 2, MOST_OPTIONS = 256, MANY_INPUTS = -1 };

enum { ROWS_STOP, ROWS_GAP, ROWS_IGNORE };

typedef struct settings {
    const char *inputs[MOST_INPUTS];
    int input_count;
    int32_t help;
    const char *device;
    int64_t threads;
    int32_t quiet;
    const char *output, *plot;
    nf_measure measure;
    nf_load_options reading;
    bool takes_vectors; /* the command's metric does not warp */
    const char *part;
    int32_t by_position;
    nf_distances_options distances;
    nf_neighbors_options neighbors;
    nf_pairs_options pairs;
    nf_sample_options sample;
    const char *start;
    nf_search_options search;
    const char *query_at;
    int64_t length, channels;
    int32_t many, profile, raw;
    int32_t missing_rows; /* a ROWS_ value */
    nf_matrix_profile_options matrix_profile;
    nf_motifs_options motifs;
    nf_discords_options discords;
    const char *window;       /* their --length */
    const char *model_output; /* of the centres or components */
    int64_t clusters;         /* 0 if not given */
    nf_kmeans_options kmeans;
    nf_kmeans_series_options kmeans_series;
    const char *init;
    int32_t center_metric; /* of kmeans and assign, which have another default than `measure` */
    int32_t scale;         /* of kmeans */
    nf_kmedoids_options kmedoids; /* its max_k, the end of a range of -k, serves kmeans too */
    nf_silhouette_options silhouette;
    bool chooses_radius;
    int32_t costs; /* of align */
    nf_pca_options pca;
    nf_paths_options paths;
    const char *from, *to, *sources, *targets;
    nf_embed_options embed;
    nf_design_options design;
    nf_review_options review;
    nf_simulate_options simulate;
    nf_demux_options demux;
    const char *pore_model, *kit; /* the second is also that of --keep */
    int64_t kit_size, reads;
    const char *product; /* an output that is no table */
    const char *plate, *arrangement, *truth, *counts;
    const char **run; /* in place of `inputs`, for a command that takes MANY_INPUTS */
    int run_count;
    bool is_given[MOST_OPTIONS]; /* by the flag's index */
} settings;

extern const settings DEFAULT_SETTINGS;

typedef enum option_group {
    FOR_DISTANCES = 1,
    FOR_NEIGHBORS = 2,
    FOR_SAMPLE = 4,
    FOR_MEASURE = 8,
    FOR_READING = 16,
    FOR_OUTPUT = 32,
    FOR_ALL = 64,
    FOR_SEARCH = 128,
    FOR_KMEANS = 256,
    FOR_PATHS = 512,
    FOR_PCA = 1024,
    FOR_GRAPH_READING = 2048,
    FOR_HELP = 4096, /* of a command that takes no other option */
    FOR_EMBED = 8192,
    FOR_CENTERS = 16384,
    FOR_MATCHING = 32768, /* of a command that may read two inputs */
    FOR_PAIRS = 65536,
    FOR_KMEDOIDS = 1 << 17,
    FOR_SILHOUETTE = 1 << 18,
    FOR_ALIGN = 1 << 19,
    FOR_WINDOWS = 1 << 20, /* of the next three */
    FOR_MATRIX_PROFILE = 1 << 21,
    FOR_MOTIFS = 1 << 22,
    FOR_DISCORDS = 1 << 23,
    FOR_KIT = 1 << 24, /* of the commands for barcodes */
    FOR_DESIGN = 1 << 25,
    FOR_REVIEW = 1 << 26,
    FOR_SIMULATE = 1 << 27,
    FOR_DEMUX = 1 << 28,
    SHARED_GROUPS = FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL | FOR_HELP
} option_group;

/* A flag. A switch that can be turned off has two, one after the other. */
typedef struct {
    const nf_option *row;
    size_t base;    /* where the row's struct lies in settings */
    unsigned group; /* option_groups */
    int index;
    bool turns_off;
    char letter; /* or 0 */
    char name[32];
    char value[128]; /* what stands for it in help; empty for a switch */
    const char *help;
} option;

/* The flag of these groups after `known`, or the first after NULL; NULL at the end. Flags of one
 * name are set together, and this gives only the first of them. */
const option *next_option(unsigned groups, const option *known);

/* Likewise, the next flag with this name, spelt with - or _. */
const option *find_option(unsigned groups, const char *name, const option *known);

struct session;

typedef struct command {
    const char *name;
    const char *operands;
    const char *choices; /* the words that the first operand may be; NULL for a file */
    int least_inputs, most_inputs;
    unsigned groups; /* option_groups */
    const char *summary, *details;
    /* Checks the settings as a whole, before anything is read; may be NULL. */
    void (*check)(const settings *given);
    void (*run)(struct session *job);
    /* Those that a second word chooses, named with both words. Ends with NULL; may be NULL. */
    const struct command *const *parts;
} command;

extern const command DISTANCES_COMMAND, NEIGHBORS_COMMAND, PAIRS_COMMAND, SAMPLE_COMMAND,
    SEARCH_COMMAND, ALIGN_COMMAND, DTW_COMMAND, KMEANS_COMMAND, ASSIGN_COMMAND, PATHS_COMMAND,
    PCA_COMMAND, TRANSFORM_COMMAND, EMBED_COMMAND, INFO_COMMAND, COMPAT_COMMAND, MANUAL_COMMAND,
    COMPLETION_COMMAND;
extern const command KMEDOIDS_COMMAND, SILHOUETTE_COMMAND;

extern const command MATRIX_PROFILE_COMMAND, MOTIFS_COMMAND, DISCORDS_COMMAND;
extern const command BARCODES_COMMAND, DEMUX_COMMAND;

/* Ends with NULL. */
extern const command *const COMMANDS[];

/* `arguments` start with the command's name, and end with NULL. */
void parse_arguments(const command *chosen, char **arguments, settings *given);

/* Gives each job's options their measure, and has the library check the tables of these groups. */
void settle_options(nf_context *context, unsigned groups, settings *given);

/* Whether a flag set the member at `offset` in settings. */
bool was_given(const settings *given, size_t offset);

/* The file that --init names, or NULL. */
const char *init_file(const settings *given);

/* For the drop-ins too. `flag` names the option in the error. */
int64_t parse_whole(const char *flag, const char *text, int64_t least);
double parse_real(const char *flag, const char *text);

#endif
