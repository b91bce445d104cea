/* Which columns of a table hold a kit of barcodes. */
#ifndef NF_IO_FORMATS_KIT_SHEET_H
#define NF_IO_FORMATS_KIT_SHEET_H

#include "io/input.h"
#include "io/text/cells.h"

typedef struct nf_kit_sheet {
    nf_cursor rows;              /* before the first barcode */
    int barcodes, names, flanks; /* columns; the last two may be -1 */
} nf_kit_sheet;

/* `barcodes` is -1 if the text is no table. */
nf_status nf_find_kit_sheet(nf_context *context, const nf_input *input, nf_kit_sheet *sheet);

#endif
