/* Option tables. A job describes its options struct once, and from that come the library's range
 * checks, Python's keywords, the command's flags and the reference. Defaults are those of the
 * struct's INIT macro. The shared library exports this for the command and the Python extension of
 * its own release. */
#ifndef NF_CORE_OPTIONS_H
#define NF_CORE_OPTIONS_H

#include <float.h>
#include <math.h>
#include <nearfar/nearfar.h>
#include <stdbool.h>
#include <string.h>

typedef enum nf_option_kind {
    NF_OPTION_SWITCH,   /* 0 or not */
    NF_OPTION_TRISTATE, /* an nf_choice */
    NF_OPTION_CHOICE,   /* the index of a word in `choices` */
    NF_OPTION_WHOLE,
    NF_OPTION_SEED, /* any uint64_t */
    NF_OPTION_REAL,
    NF_OPTION_TEXT
} nf_option_kind;

/* An option is optional if it has `has_offset`, or if its default is outside its range. It is then
 * None in Python, and the help shows no default. */
typedef struct nf_option {
    const char *name;   /* Python's keyword; with hyphens, the flag */
    const char *member; /* its name in C */
    size_t offset, size;
    nf_option_kind kind;
    const char *placeholder; /* stands for the value in help */
    /* Ends with NULL. "" is no value, and "none" is None in Python. For a real, these are the
     * metrics that take it as a parameter. */
    const char *const *choices;
    struct {
        double least, most;
        const char *text; /* follows "must be"; NULL allows any value */
    } range;
    const char *help; /* NULL if only C has the option */
    struct {
        const char *name, *help;
    } off;                    /* the flag that turns it off, if there is one */
    size_t has_offset;        /* of an int32_t that says whether it is given, or 0 */
    const char *why_no_other; /* of a metric that has fewer choices than nf_measure's */
} nf_option;

typedef struct nf_option_table {
    const char *name;
    const void *defaults;
    size_t size, first_size; /* of the struct: now, and in the release that brought it */
    const nf_option *rows;
    size_t count;
    size_t measure_offset; /* of a pointer to an nf_measure, or 0 */
    /* Refuses what no data could make right, beyond the ranges; or NULL. */
    nf_status (*check)(nf_context *context, const void *options);
} nf_option_table;

/* A row is {NF_OPTION(member), one of the kinds below, .help = ...}. Define NF_OPTIONS_TYPE as the
 * struct first. */
#define NF_OPTION_AS(keyword, field)                                                               \
    .name = (keyword), .member = #field, .offset = offsetof(NF_OPTIONS_TYPE, field),               \
    .size = sizeof(__typeof__(((NF_OPTIONS_TYPE *)0)->field))
#define NF_OPTION(field) NF_OPTION_AS(#field, field)
#define NF_HAS(field) .has_offset = offsetof(NF_OPTIONS_TYPE, field)

#define NF_SWITCH .kind = NF_OPTION_SWITCH
#define NF_TRISTATE .kind = NF_OPTION_TRISTATE, .range = {NF_YES, NF_NO, "an nf_choice"}
#define NF_CHOICE(...)                                                                             \
    .kind = NF_OPTION_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NF_WHOLE(word, least)                                                                      \
    .kind = NF_OPTION_WHOLE, .placeholder = (word), .range = {least, INFINITY, #least " or more"}
#define NF_SEED .kind = NF_OPTION_SEED, .placeholder = "N"
#define NF_NUMBER(word, ...) .kind = NF_OPTION_REAL, .placeholder = (word), .range = {__VA_ARGS__}
#define NF_NONNEGATIVE(word) NF_NUMBER(word, 0, DBL_MAX, "finite, and 0 or more")
#define NF_PARAMETER_OF(...)                                                                       \
    NF_NONNEGATIVE(""), .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NF_TEXT(word) .kind = NF_OPTION_TEXT, .placeholder = (word)
#define NF_RESERVED .kind = NF_OPTION_WHOLE, .range = {0, 0, "0"}
/* Two rows, in the order that nf_percent_option relies on. */
#define NF_RADIUS_ROWS(text)                                                                       \
    {NF_OPTION(radius), NF_WHOLE("R", 0), .help = (text)}, {                                       \
        NF_OPTION(radius_percent), NF_NUMBER("P", 0, 100, "from 0% to 100%")                       \
    }
#define NF_SOLVERS NF_CHOICE("auto", "direct", "jacobi")

/* Starts a table. `first_last` is the last member that the struct had in its first release. */
// NOLINTBEGIN(bugprone-macro-parentheses): `init` is a list in braces
#define NF_TABLE(title, init, first_last, all_rows)                                                \
    .name = (title), .defaults = &(const NF_OPTIONS_TYPE)init, .size = sizeof(NF_OPTIONS_TYPE),    \
    .first_size =                                                                                  \
        offsetof(NF_OPTIONS_TYPE, first_last) + sizeof(((NF_OPTIONS_TYPE *)0)->first_last),        \
    .rows = (all_rows), .count = sizeof(all_rows) / sizeof((all_rows)[0])
// NOLINTEND(bugprone-macro-parentheses)
#define NF_TAKES_MEASURE .measure_offset = offsetof(NF_OPTIONS_TYPE, measure)

/* Each is in the options.c of its job or engine. */
NF_API extern const nf_option_table nf_measure_table;
NF_API extern const nf_option_table nf_distances_table;
NF_API extern const nf_option_table nf_neighbors_table;
NF_API extern const nf_option_table nf_pairs_table;
NF_API extern const nf_option_table nf_sample_table;
NF_API extern const nf_option_table nf_search_table;
NF_API extern const nf_option_table nf_profile_table;
NF_API extern const nf_option_table nf_matrix_profile_table;
NF_API extern const nf_option_table nf_motifs_table;
NF_API extern const nf_option_table nf_discords_table;
NF_API extern const nf_option_table nf_kmeans_options_table;
NF_API extern const nf_option_table nf_kmeans_series_table;
NF_API extern const nf_option_table nf_kmedoids_table;
NF_API extern const nf_option_table nf_silhouette_table;
NF_API extern const nf_option_table nf_paths_table;
NF_API extern const nf_option_table nf_pca_table;
NF_API extern const nf_option_table nf_solver_table;
NF_API extern const nf_option_table nf_embed_table;
NF_API extern const nf_option_table nf_design_table;
NF_API extern const nf_option_table nf_review_table;
NF_API extern const nf_option_table nf_simulate_table;
NF_API extern const nf_option_table nf_demux_table;
NF_API extern const nf_option_table nf_load_table;

/* Whether the metric takes a series as one vector, and so does not warp. */
static inline bool nf_metric_takes_vectors(int32_t metric) {
    return metric == NF_METRIC_EUCLIDEAN || metric == NF_METRIC_COSINE || metric == NF_METRIC_DOT;
}

/* A metric's name, and its parameter after `known`, or its first after NULL; NULL at the end. */
NF_API const char *nf_metric_name(int32_t metric);
NF_API const nf_option *nf_next_parameter(int32_t metric, const nf_option *known);

/* The row that a value such as 7% sets in place of this one; NULL if it takes no share. */
static inline const nf_option *nf_percent_option(const nf_option *option) {
    return strcmp(option->name, "radius") == 0 ? option + 1 : NULL;
}

/* `real` for NF_OPTION_REAL, `text` for NF_OPTION_TEXT, and otherwise `whole`. */
typedef union nf_option_value {
    int64_t whole;
    double real;
    const char *text;
} nf_option_value;

NF_API nf_option_value nf_option_get(const nf_option *option, const void *options);
NF_API void nf_option_set(const nf_option *option, void *options, nf_option_value value);
NF_API bool nf_option_allows(const nf_option *option, nf_option_value value);

/* False if an optional option is left out. */
NF_API bool nf_option_has_value(const nf_option *option, const void *options);

/* The checks of nf_read_options alone, so that the command can make them before it reads a file. */
NF_API nf_status nf_check_options(nf_context *context, const nf_option_table *table,
                                  const void *given);

/* Fills `options` from the caller's struct, which may be NULL, and checks them. */
nf_status nf_read_options(nf_context *context, const nf_option_table *table, const void *given,
                          void *options);

#endif
