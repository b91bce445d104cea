#include "output/message.h"

#include <ctype.h>
#include <string.h>

#include "flags/options.h"

static void add(message *to, const char *text, size_t most) {
    const size_t room = sizeof to->text - 1 - to->length;
    const size_t length = strnlen(text, most < room ? most : room);
    memcpy(to->text + to->length, text, length);
    to->length += length;
    to->text[to->length] = '\0';
}

message replace_text(const char *text, const char *old, const char *replacement) {
    message replaced = {"", 0};
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        add(&replaced, text, (size_t)(found - text));
        add(&replaced, replacement, SIZE_MAX);
    }
    add(&replaced, text, SIZE_MAX);
    return replaced;
}

bool mentions(const nf_message *said, const char *name) {
    for (int at = 0; at < said->mention_count; at++)
        if (said->mentions[at].is_quoted && strcmp(said->mentions[at].name, name) == 0) return true;
    return false;
}

static void add_flag(message *to, const option *known, const char *value) {
    if (known->row->off.name && strcmp(value, "False") == 0) known++;
    add(to, "--", known->name[1] ? 2 : 1);
    add(to, known->name, SIZE_MAX);
    if (!*known->value || !*value) return;
    const size_t quotes = ispunct((unsigned char)value[0]) && !isalnum((unsigned char)value[1]);
    add(to, " \"", 1 + quotes);
    add(to, value, SIZE_MAX);
    add(to, "\"", quotes);
}

/* What the command says for an argument of a job, or NULL. */
static const char *spell_argument(const char *name, const char *first, const char *second) {
    const char *const words[][2] = {{"X", first},      {"x", first},
                                    {"graph", first},  {"clouds", first},
                                    {"Y", second},     {"y", second},
                                    {"series", first}, {"other", second},
                                    {"m", "--length"}, {"float64", "--precision double"}};
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (strcmp(name, words[at][0]) == 0) return words[at][1];
    return NULL;
}

static message spell(const nf_message *said, bool flags, const char *first, const char *second) {
    message spelt = {"", 0};
    int copied = 0;
    for (const nf_mention *mention = said->mentions; mention < said->mentions + said->mention_count;
         mention++) {
        if (!first && !mention->is_quoted) continue;
        const char *argument = first ? spell_argument(mention->name, first, second) : NULL;
        const option *known = find_option(~0U, mention->name, NULL);
        if (!argument && !known) continue;
        add(&spelt, said->text + copied, (size_t)(mention->start - copied));
        copied = mention->end;
        char *advice = flags ? NULL : strrchr(spelt.text, ';');
        if (advice) {
            *advice = '\0';
            return spelt;
        }
        if (argument)
            add(&spelt, argument, SIZE_MAX);
        else
            add_flag(&spelt, known, mention->value);
    }
    add(&spelt, said->text + copied, SIZE_MAX);
    return spelt;
}

message spell_reading(const nf_message *said, bool flags) {
    return spell(said, flags, NULL, NULL);
}

message spell_job(const nf_message *said, const char *first, const char *second) {
    return spell(said, true, first ? first : "the input", second);
}
