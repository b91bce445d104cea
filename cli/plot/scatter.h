/* Rows as dots, in the styles of their classes. */
#ifndef CLI_PLOT_SCATTER_H
#define CLI_PLOT_SCATTER_H

#include "plot/axes.h"
#include "plot/classes.h"

typedef struct scatter {
    const nf_array *points;  /* its first two columns; if it has one, that against the row */
    const nf_array *centers; /* in the same columns, or NULL */
    phrase labels[2];        /* of the columns */
    bool equal_scales;
} scatter;

/* Draws it and its legend from `top`, in `width` from `left`, axes included. */
void draw_scatter(figure *fig, const scatter *dots, const classes *by, double left, double width,
                  double top);

/* Side by side, for those of the two that have a title. `clusters` may be NULL. */
void draw_scatters(figure *fig, const scatter *dots, const classes *clusters,
                   const classes *labels);

/* The label of an axis of scores. */
phrase component_name(int component, double ratio);

enum { SCATTER_HEIGHT = 360, PANEL_GAP = 16 };

#endif
