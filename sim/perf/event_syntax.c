// Lists, groups and modifiers:
//     list  = item {"," item}
//     item  = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
//     event = NAME [":" MODIFIERS] | NAME "/" TERMS "/" [[":"] MODIFIERS]
#include "sim/base/error.h"
#include "sim/perf/event_syntax_parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PRECISION = 3
};

static const char modelled_modifiers[] = "ukhIpPSD";
static const char other_modifiers[] = "GHeWbR";

struct parser {
    struct event_list *list;
    const struct event_catalog *catalog;
    const char *at;
};

static int32_t check_modifiers(const char *letters)
{
    if (!*letters)
        return fail("a modifier must follow the colon, as in :u");
    for (const char *letter = letters; *letter; letter++) {
        if (strchr(other_modifiers, *letter))
            return fail("the modifier '%c' is not modelled; use u, k, h, I, p, P, S or D", *letter);
        if (!strchr(modelled_modifiers, *letter))
            return fail("'%.40s' are not modifiers; use u, k, h, I, p, P, S or D", letters);
        if (*letter != 'p' && strchr(letter + 1, *letter))
            return fail("the modifier '%c' is given twice", *letter);
    }
    return 0;
}

// A group's letters come after its members' own, and add to the states that those count in.
static int32_t apply_modifiers(struct parsed_event *event, const char *letters, bool leads)
{
    struct perf_event_attr *attr = &event->attr;
    bool restricted = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
    if (strpbrk(letters, "ukh")) {
        attr->exclude_user = !strchr(letters, 'u') && (attr->exclude_user || !restricted);
        attr->exclude_kernel = !strchr(letters, 'k') && (attr->exclude_kernel || !restricted);
        attr->exclude_hv = !strchr(letters, 'h') && (attr->exclude_hv || !restricted);
    }
    for (const char *letter = strchr(letters, 'p'); letter; letter = strchr(letter + 1, 'p')) {
        if (attr->precise_ip == MAX_PRECISION)
            return fail("an event can have at most three 'p' modifiers, with those of its group");
        attr->precise_ip++;
    }
    attr->exclude_idle |= strchr(letters, 'I') != NULL;
    attr->pinned |= leads && strchr(letters, 'D');
    event->precise_maximum |= strchr(letters, 'P') != NULL;
    event->sample_read |= strchr(letters, 'S') != NULL;
    return 0;
}

static bool looks_like_modifiers(const char *text)
{
    while (*text && (strchr(modelled_modifiers, *text) || strchr(other_modifiers, *text)))
        text++;
    return !*text;
}

// Splits the text of one event in place. `*terms` and `*modifiers` are NULL where it has none.
static int32_t split_event(char *text, char **terms, char **modifiers)
{
    *terms = NULL;
    *modifiers = text;
    char after_name = text[strcspn(text, ":/'")];
    if (after_name == '\'')
        return fail("quotes belong only around the value of name=");
    if (after_name != '/') {
        cut_at(modifiers, ':');
        return 0;
    }
    cut_at(modifiers, '/');
    *terms = cut_at(modifiers, '/');
    if (!*modifiers)
        return fail("the terms need a closing '/', after any closing quote");
    if (!**modifiers)
        *modifiers = NULL;
    else if (**modifiers == ':')
        ++*modifiers;
    return 0;
}

static int32_t read_event(struct parsed_event *event, char *text, bool leads,
                          const struct event_catalog *catalog)
{
    char *terms = NULL;
    char *modifiers = NULL;
    if (split_event(text, &terms, &modifiers) < 0)
        return -1;
    if (event_resolve(event, text, terms, catalog) < 0) {
        if (!*text || terms || !modifiers || looks_like_modifiers(modifiers))
            return -1;
        return fail("tracepoints and breakpoints are not modelled; use a hardware event such as cycles");
    }
    if (!modifiers)
        return 0;
    if (check_modifiers(modifiers) < 0)
        return -1;
    if (!leads && strchr(modifiers, 'D'))
        return fail("only a whole group can be pinned; put :D after its closing brace");
    return apply_modifiers(event, modifiers, leads);
}

// Up to the next comma or brace that is not within slashes or quotes.
static size_t event_length(const char *text)
{
    bool in_terms = false;
    bool quoted = false;
    size_t length = 0;
    for (; text[length] && (in_terms || quoted || !strchr(",{}", text[length])); length++) {
        quoted ^= text[length] == '\'';
        in_terms ^= text[length] == '/' && !quoted;
    }
    return length;
}

static int32_t parse_event(struct parser *parser, size_t leader)
{
    struct event_list *list = parser->list;
    size_t length = event_length(parser->at);
    if (length == 0)
        return fail("an event is missing; look for a stray comma or brace");
    if (list->count == MAX_PARSED_EVENTS)
        return fail("there are more than %d events", MAX_PARSED_EVENTS);
    char *text = format_text("%.*s", (int)length, parser->at);
    parser->at += length;
    bool leads = leader == list->count;
    list->events = reallocate(list->events, list->count + 1, sizeof(*list->events));
    struct parsed_event *event = &list->events[list->count++];
    *event = (struct parsed_event){
        .text = format_text("%s", text), .attr.size = sizeof(event->attr), .leader = leader};
    int32_t status = read_event(event, text, leads, parser->catalog);
    free(text);
    return status;
}

static int32_t parse_group_modifiers(struct parser *parser, size_t leader)
{
    if (*parser->at != ':')
        return 0;
    size_t length = strcspn(++parser->at, ",{}");
    char *letters = format_text("%.*s", (int)length, parser->at);
    parser->at += length;
    int32_t status = check_modifiers(letters);
    for (size_t i = leader; i < parser->list->count && status == 0; i++)
        status = apply_modifiers(&parser->list->events[i], letters, i == leader);
    free(letters);
    return status;
}

static int32_t parse_group(struct parser *parser, size_t name_length)
{
    struct event_list *list = parser->list;
    const char *start = parser->at;
    if (strcspn(start, ":/'") < name_length)
        return fail("a comma is missing before '{'");
    size_t leader = list->count;
    parser->at += name_length;
    do {
        parser->at++;
        if (parser->at[event_length(parser->at)] == '{')
            return fail("a group cannot hold a group");
        if (parse_event(parser, leader) < 0)
            return -1;
    } while (*parser->at == ',');
    if (*parser->at != '}')
        return fail("the group needs a closing '}'");
    parser->at++;
    if (parse_group_modifiers(parser, leader) < 0)
        return -1;
    for (size_t i = leader; i < list->count; i++) {
        list->events[i].group = format_text("%.*s", (int)(parser->at - start), start);
        list->events[i].group_name = name_length ? format_text("%.*s", (int)name_length, start) : NULL;
    }
    return 0;
}

static int32_t parse_list(struct parser *parser)
{
    for (;; parser->at++) {
        size_t length = event_length(parser->at);
        bool group = parser->at[length] == '{';
        if ((group ? parse_group(parser, length) : parse_event(parser, parser->list->count)) < 0)
            return -1;
        if (*parser->at != ',')
            return *parser->at ? fail("expected a comma at '%.40s'", parser->at) : 0;
    }
}

// Drops the spaces around punctuation. Those within a word stay, and make it a word that nothing matches.
static char *without_spaces(const char *text)
{
    static const char punctuation[] = ",{}/:=";
    char *result = allocate(strlen(text) + 1, 1);
    size_t length = 0;
    bool quoted = false;
    while (*text) {
        size_t spaces = quoted ? 0 : strspn(text, " \t\r\n");
        text += spaces;
        if (spaces == 0) {
            quoted ^= *text == '\'';
            result[length++] = *text++;
        } else if (length > 0 && !strchr(punctuation, result[length - 1]) && !strchr(punctuation, *text)) {
            result[length++] = ' ';
        }
    }
    return result;
}

static void truncate_list(struct event_list *list, size_t count)
{
    while (list->count > count) {
        struct parsed_event *event = &list->events[--list->count];
        free(event->text);
        free(event->group);
        free(event->group_name);
    }
    if (count == 0) {
        free(list->events);
        list->events = NULL;
    }
}

// Names go into perf.data and JSON as they are.
static bool is_plain_text(const char *text)
{
    for (; *text; text++)
        if (!isascii(*text) || iscntrl((unsigned char)*text))
            return false;
    return true;
}

int32_t event_list_parse(struct event_list *list, const char *text, const struct event_catalog *catalog)
{
    if (strlen(text) > MAX_EVENT_LIST_LENGTH)
        return fail("-e: the list is longer than the limit of %d characters", MAX_EVENT_LIST_LENGTH);
    size_t count = list->count;
    char *compact = without_spaces(text);
    struct parser parser = {.list = list, .catalog = catalog, .at = compact};
    int32_t status = is_plain_text(compact)
                         ? parse_list(&parser)
                         : fail("only printable ASCII may be used; look for a pasted dash or quote");
    free(compact);
    if (status == 0)
        return 0;
    truncate_list(list, count);
    return fail("-e %.200s: %s", text, failure());
}

void event_list_free(struct event_list *list)
{
    truncate_list(list, 0);
}
