#include "cases/io/glob.h"
#include "tests/support/support.h"

#include <fnmatch.h>
#include <stdlib.h>

static char *draw_text(Random *random, const char *const *parts, int count)
{
    char *text = format_text("%s", "");
    for (int64_t left = random_between(random, 0, 5); left > 0; left--)
        append_text(&text, "%s", parts[random_between(random, 0, count - 1)]);
    return text;
}

Test(glob, matches_as_fnmatch_does)
{
    static const char *const wild[] = {"a",     "b",    "1",     ".",    "*",           "*",  "?",
                                       "[a-b]", "[!a]", "[]1-]", "[^.]", "[[:digit:]]", "\\*"};
    static const char *const plain[] = {"a", "b", "1", ".", "*", "]", "-"};
    Random random = {3};
    int matches = 0;
    for (int i = 0; i < 20000; i++) {
        char *glob = draw_text(&random, wild, COUNT_OF(wild));
        char *name = draw_text(&random, plain, COUNT_OF(plain));
        bool is_match = matches_glob(glob, name);
        if (is_match != (fnmatch(glob, name, 0) == 0))
            cr_assert_fail("%s against %s", glob, name);
        matches += is_match;
        free(glob);
        free(name);
    }
    cr_expect_gt(matches, 1000);
    cr_expect(matches_glob("a[", "a["));
}
