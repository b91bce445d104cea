/* Rows sorted into classes, by label or cluster; and the words for rows and inputs. */
#ifndef CLI_PLOT_CLASSES_H
#define CLI_PLOT_CLASSES_H

#include "plot/figure.h"

typedef struct classes {
    const char *title; /* NULL if there are none, and all rows are in class 0 */
    int64_t count;
    const int64_t *of;         /* each row's */
    const char *const *names;  /* or NULL, if they go by number */
    int64_t *members, *starts; /* class c has members[starts[c]] up to members[starts[c + 1]] */
    uint8_t styles[STYLES];    /* class c has styles[c % STYLES] */
} classes;

/* By the labels, or else by a carried column with few values, such as species. */
classes classes_by_label(session *job, const input *source, int64_t rows);
classes classes_by_cluster(session *job, const nf_array *labels, int64_t k);

/* For int64 clusters with any numbers, such as -1. */
classes classes_by_number(session *job, const nf_array *clusters);

static inline int64_t class_size(const classes *all, int64_t which) {
    return all->starts[which + 1] - all->starts[which];
}

/* Gives each of `labels` the style of the cluster that holds most of it, if that is free. */
void match_styles(classes *labels, const classes *clusters);

/* Gives each of `labels` the style that its name has among `others`, or else a further one. */
void share_styles(classes *labels, const classes *others);

/* Such as "3" and "Adelie"; and to stand alone, "cluster 3" and "Adelie". */
phrase class_name(const classes *all, int64_t which);
phrase class_title(const classes *all, int64_t which);

/* Sets at most `most` rows, spread over the classes and within each, and returns their number. */
int spread_rows(const classes *all, int most, int64_t *rows);

/* Such as "93% Adelie": the commonest of `labels` in a class. Empty without labels. */
phrase describe_members(session *job, const classes *all, int64_t which, const classes *labels);

/* With shapes, or with boxes of colour alone. */
void add_class_keys(legend *keys, const classes *all, bool shapes);

/* A row's name or number, and its label. */
phrase row_name(const input *source, int64_t row, double ems);

/* Without its folders. */
phrase file_name(const char *path);

phrase measure_name(const nf_measure *measure);

#endif
