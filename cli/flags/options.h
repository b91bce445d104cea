/* The commands and their options, as tables from which parsing and help both come. */
#ifndef CLI_FLAGS_OPTIONS_H
#define CLI_FLAGS_OPTIONS_H

#include "base.h"

enum { MOST_INPUTS = 2, MOST_OPTIONS = 192 };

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
    int32_t by_position;
    int32_t condensed;
    int64_t k, count;
    double threshold; /* NaN if not given */
    int32_t rule;
    const char *start;
    nf_search_options search; /* its max_distance is NaN if not given */
    const char *query_at;
    int64_t length, channels;
    int32_t many, profile, raw;
    const char *model_output; /* of the centres or components */
    int64_t parts;            /* clusters or components; 0 if not given */
    nf_kmeans_options kmeans;
    const char *init;
    int64_t passes;
    int32_t center_metric; /* of kmeans and assign, which have another default than `measure` */
    int32_t scale, whiten, center, solver;
    double retain; /* NaN if not given */
    nf_paths_options paths;
    const char *from, *to, *sources, *missing;
    int32_t kind;
    nf_embed_options embed;
    bool is_given[MOST_OPTIONS]; /* by the place in OPTIONS */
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
    ANY_READING = FOR_READING | FOR_GRAPH_READING,
    SHARED_GROUPS = FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL | FOR_HELP
} option_group;

typedef enum option_kind {
    SWITCH, /* sets an int32_t to `number` */
    CHOICE, /* sets an int32_t to `number` plus the word's place in `value`, which is "a|b" */
    WHOLE,  /* an int64_t of at least `number` */
    REAL,   /* a double, not negative unless `number` is */
    TEXT,
    PATH
} option_kind;

typedef struct option {
    unsigned group; /* option_groups */
    char letter;    /* or 0 */
    const char *name;
    const char *value; /* what stands for it in help */
    option_kind kind;
    int32_t number;
    size_t offset; /* in settings */
    const char *help;
} option;

extern const option OPTIONS[];
extern const size_t OPTION_COUNT;

struct session;

typedef struct command {
    const char *name;
    const char *operands;
    const char *choices; /* the words that the first operand may be; NULL for a file */
    int least_inputs, most_inputs;
    unsigned groups; /* option_groups */
    const char *summary, *details;
    /* Checks the settings as a whole, before anything is read; may be NULL. */
    outcome (*check)(const settings *given);
    outcome (*run)(struct session *job);
} command;

extern const command DISTANCES_COMMAND, NEIGHBORS_COMMAND, SAMPLE_COMMAND, SEARCH_COMMAND,
    ALIGN_COMMAND, DTW_COMMAND, KMEANS_COMMAND, ASSIGN_COMMAND, PATHS_COMMAND, PCA_COMMAND,
    TRANSFORM_COMMAND, EMBED_COMMAND, INFO_COMMAND, COMPAT_COMMAND, MANUAL_COMMAND,
    COMPLETION_COMMAND;

/* Ends with NULL. */
extern const command *const COMMANDS[];

/* The option of these groups with this name, spelt with - or _; or NULL. */
const option *find_option(const char *name, size_t length, unsigned groups);

/* `arguments` follow the command's name, and end with NULL. */
outcome parse_arguments(const command *chosen, char **arguments, settings *given);

/* Whether a flag set the member at `offset` in settings. */
bool was_given(const settings *given, size_t offset);

/* The file that --init names, or NULL. */
const char *init_file(const settings *given);

/* For the drop-ins too. `flag` names the option in the error. */
outcome parse_whole(const char *flag, const char *text, int64_t least, int64_t *value);
outcome parse_real(const char *flag, const char *text, double *value);

#endif
