#include "output/report.h"

#include <string.h>
#include <strings.h>

#include "output/terminal.h"

const char *extension_of(const char *path) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && !strchr(extension, '/') ? extension : NULL;
}

format choose_format(const char *flag, const char *path) {
    static const struct {
        const char *extension;
        format form;
    } known[] = {{".csv", FORMAT_CSV},   {".txt", FORMAT_CSV}, {".tsv", FORMAT_TSV},
                 {".json", FORMAT_JSON}, {".npy", FORMAT_NPY}, {".parquet", FORMAT_PARQUET}};
    const char *extension = extension_of(path);
    if (!extension) return FORMAT_CSV;
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (strcasecmp(extension, known[at].extension) == 0) return known[at].form;
    fail_usage("--%s must end in .csv, .tsv, .json, .npy or .parquet, not %s", flag, extension);
}

bool keep_writing(const sink *out, int64_t row, const report *result) {
    enum { MANY = 1024 };
    if (out->target[0] && !result->continues && (row % MANY == 0 || matrix_width(result) >= MANY))
        (void)show_progress(NULL, "rows written", (double)row, (double)result->rows);
    return row < result->rows && !out->error;
}

void write_rows(sink *out, format form, const report *result) {
    switch (form) {
    case FORMAT_CSV: write_delimited(out, ',', result); break;
    case FORMAT_TSV: write_delimited(out, '\t', result); break;
    case FORMAT_JSON: write_json(out, result); break;
    case FORMAT_NPY: write_npy(out, result); break;
    case FORMAT_PARQUET: write_parquet(out, result); break;
    }
    if (form == FORMAT_JSON || result->note_count == 0) return;
    if (form == FORMAT_NPY) sink_print(out, "\n");
    write_note_line(out, result);
}

void write_report(sink *out, format form, const report *result) {
    sink_open(out);
    write_rows(out, form, result);
    clear_progress();
    sink_finish(out);
}
