#include "plot/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "output/unicode.h"

static const char REPLACEMENT[] = "\xEF\xBF\xBD", ELLIPSIS[] = "\xE2\x80\xA6";
static const double NARROWEST = 0.28;

phrase compose(const char *format, ...) {
    phrase composed;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(composed.text, sizeof composed.text, format, arguments);
    va_end(arguments);
    return composed;
}

typedef struct glyph {
    const char *bytes; /* to show */
    size_t size, consumed;
    double width;
} glyph;

static double width_of(uint32_t code) {
    if (code >= 0x80) return code < 0x1100 || code == 0x2212 ? 0.62 : 1;
    if (strchr(" !',./:;I[\\]fijlt|", (int)code)) return NARROWEST;
    if (strchr("()-r", (int)code)) return 0.34;
    if (strchr("%@MWmw", (int)code)) return 0.95;
    return (code >= 'A' && code <= 'Z') || code == '&' ? 0.72 : 0.57;
}

static glyph next_glyph(const char *text) {
    if (strchr("\t\n\r", *text)) return (glyph){" ", 1, 1, NARROWEST};
    const character next = decode_character(text);
    if (next.is_printable) return (glyph){text, next.size, next.size, width_of(next.code)};
    return (glyph){REPLACEMENT, sizeof REPLACEMENT - 1, next.size, 1};
}

double text_width(const char *text) {
    double width = 0;
    for (glyph next; *text; text += next.consumed) {
        next = next_glyph(text);
        width += next.width;
    }
    return width;
}

phrase fit_text(const char *text, double ems) {
    /* Only glyphs of one byte are narrower than half an em, so this many fit the phrase. */
    const double most_ems = 200;
    phrase fitted;
    ems = fmin(ems, most_ems);
    const double total = text_width(text), kept = total <= ems + 1e-9 ? total : ems - 1;
    const double head = total == kept ? total : 0.6 * kept, tail = total - (kept - head);
    char *to = fitted.text;
    bool elided = false;
    double width = 0;
    for (glyph next; *text; text += next.consumed) {
        next = next_glyph(text);
        if (width + next.width <= head || width >= tail) {
            to = mempcpy(to, next.bytes, next.size);
        } else if (!elided) {
            to = stpcpy(to, ELLIPSIS);
            elided = true;
        }
        width += next.width;
    }
    *to = '\0';
    return fitted;
}

phrase brief(const char *name) {
    enum { EMS = 18 };
    return fit_text(name, EMS);
}

phrase grouped(int64_t count) {
    const phrase digits = compose("%" PRId64, count);
    phrase marked;
    char *to = marked.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0) *to++ = ',';
        *to++ = *digit;
    }
    *to = '\0';
    return marked;
}
