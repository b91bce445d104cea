#include "output/wording.h"

#include <ctype.h>
#include <string.h>

#include "flags/options.h"

static void add(message *to, const char *text, size_t length) {
    const size_t room = sizeof to->text - 1 - to->length;
    if (length > room) length = room;
    memcpy(to->text + to->length, text, length);
    to->length += length;
    to->text[to->length] = '\0';
}

static void add_string(message *to, const char *text) {
    add(to, text, strlen(text));
}

message replace_text(const char *text, const char *old, const char *replacement) {
    message replaced = {"", 0};
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        add(&replaced, text, (size_t)(found - text));
        add_string(&replaced, replacement);
    }
    add_string(&replaced, text);
    return replaced;
}

static const option *find_named(const char *text, size_t length) {
    message name = {"", 0};
    add(&name, text, length);
    return find_option(~0U, name.text, NULL);
}

static void add_flag(message *to, const option *known) {
    add_string(to, known->name[1] ? "--" : "-");
    add_string(to, known->name);
}

/* `text` is what lies between the backticks. */
static bool add_setting(message *to, const char *text, size_t length) {
    const size_t name_length = strcspn(text, "=`");
    const option *known = find_named(text, name_length);
    if (!known) return false;
    const char *value = text + name_length + 1;
    if (!*known->value && name_length < length && *value == 'F') {
        add_string(to, strcmp(known->name, "directed") == 0 ? "--un" : "--no-");
        add_string(to, known->name);
        return true;
    }
    add_flag(to, known);
    if (!*known->value || name_length == length) return true;
    const bool is_mark = value[0] == '"' && ispunct((unsigned char)value[1]);
    add_string(to, " ");
    for (; value < text + length; value++)
        if (*value != '"' || is_mark) add(to, value, 1);
    return true;
}

message reword_reading(const char *text, bool flags) {
    message reworded = {"", 0};
    for (const char *open; (open = strchr(text, '`'));) {
        const char *close = strchr(open + 1, '`');
        add(&reworded, text, (size_t)(open - text));
        char *advice = strrchr(reworded.text, ';');
        const bool is_option =
            close && add_setting(&reworded, open + 1, (size_t)(close - open - 1));
        if (is_option && !flags && advice) {
            *advice = '\0';
            return reworded;
        }
        if (!is_option) add_string(&reworded, "`");
        text = is_option ? close + 1 : open + 1;
    }
    add_string(&reworded, text);
    return reworded;
}

message reword_job(const char *original, const char *first, const char *second) {
    static const char wider[] = "use float64", graph[] = "graph";
    const message flagged = reword_reading(original, true);
    const char *text = flagged.text;
    message reworded = {"", 0};
    for (const char *at = text; *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
        /* Elsewhere in a sentence, count or radius may be a plain word. */
        const option *known = at == text || memchr(at, '_', length) ? find_named(at, length) : NULL;
        if (length == 1 && strchr("XxYy", *at)) {
            add_string(&reworded, *at == 'X' || *at == 'x' ? first : second);
        } else if (at == text && strncmp(at, graph, strlen(graph)) == 0) {
            add_string(&reworded, first);
        } else if (known) {
            add_flag(&reworded, known);
        } else if (strncmp(at, wider, strlen(wider)) == 0) {
            add_string(&reworded, "use --precision double");
            length = strlen(wider);
        } else {
            length += length == 0;
            add(&reworded, at, length);
        }
        at += length;
    }
    return reworded;
}
