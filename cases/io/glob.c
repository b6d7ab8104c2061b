#include "cases/io/glob.h"

#include <stdio.h>
#include <string.h>
#include <wctype.h>

static unsigned char take_character(const char **glob)
{
    *glob += (*glob)[0] == '\\' && (*glob)[1];
    return (unsigned char)*(*glob)++;
}

// One character, range or class within brackets.
static bool take_member(const char **glob, unsigned char letter)
{
    char name[8];
    int length = 0;
    if (sscanf(*glob, "[:%7[a-z]:]%n", name, &length) == 1 && length > 0) {
        *glob += length;
        return iswctype(letter, wctype(name));
    }
    unsigned char first = take_character(glob), last = first;
    if ((*glob)[0] == '-' && (*glob)[1] && (*glob)[1] != ']') {
        ++*glob;
        last = take_character(glob);
    }
    return letter >= first && letter <= last;
}

// The part of a glob that stands for one letter. A bracket that is never closed stands for itself.
static bool take_one(const char **glob, unsigned char letter)
{
    if (**glob == '[') {
        const char *at = *glob + 1;
        bool is_negated = *at == '!' || *at == '^', is_member = false;
        at += is_negated;
        for (const char *first = at; *at && (*at != ']' || at == first);)
            is_member |= take_member(&at, letter);
        if (*at) {
            *glob = at + 1;
            return is_member != is_negated;
        }
    }
    bool is_wild = **glob == '?';
    return take_character(glob) == letter || is_wild;
}

bool matches_glob(const char *glob, const char *name)
{
    const char *after_star = NULL, *star_end = NULL;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            star_end = name;
        } else if (*glob && take_one(&glob, (unsigned char)*name)) {
            name++;
        } else if (after_star) {
            glob = after_star;
            name = ++star_end;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}
