/* The labels of an input as classes: voting by them, and choosing a radius by them. */
#ifndef CLI_COMMANDS_CLASSES_H
#define CLI_COMMANDS_CLASSES_H

#include "session.h"

/* An int64 for each series, equal where the labels are. Its data is NULL if there are none. */
nf_array classes_of(session *job, const input *source);

/* For each row of `indices`, the nearest of its neighbours that has their commonest label; NULL if
 * the last input has no labels. */
const int64_t *count_votes(session *job, const nf_array *indices);

/* For --radius auto: sets the radius by the last input, leaving one out. */
void choose_radius(session *job);

#endif
