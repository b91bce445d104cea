/* The plots of barcodes check and of demux. */
#ifndef CLI_PLOT_BARCODES_H
#define CLI_PLOT_BARCODES_H

#include "plot/figure.h"

typedef struct read_counts {
    int64_t total, by_reason[NF_REASON_COUNT], *by_barcode;
} read_counts;

/* Takes the result from the session. */
void plot_review(session *job, const nf_kit *kit);
void plot_counts(session *job, const nf_kit *kit, const read_counts *counts);

#endif
