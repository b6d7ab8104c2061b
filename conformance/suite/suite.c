#include "conformance/suite/suite.h"

#include "conformance/suite/grids.h"
#include "conformance/suite/operations.h"

#include <stdio.h>
#include <stdlib.h>

enum { DRAWN_FOR_A_VARIANT = 16 };

// The second word in the name of a case that is drawn.
static const char *const drawings[TYPES_KINDS] = {"drawn", "types", "f64", "heads", "heads_f64"};

typedef void Visit(void *user, const char *name);

static int collect_lists(const Grid *grid, const char **lists)
{
    int count = 0;
    for (; count < MAX_GRID_AXES && grid->lists[count]; count++)
        lists[count] = grid->lists[count];
    lists[count] = grid->variants;
    return count + (grid->variants != NULL);
}

static void visit_grid(const Grid *grid, Visit *visit, void *user)
{
    const char *lists[MAX_GRID_AXES + 1], *words[MAX_GRID_AXES + 1];
    int count = collect_lists(grid, lists), axis = 0;
    memcpy(words, lists, (size_t)count * sizeof *words);
    while (axis >= 0) {
        char name[MAX_NAME_SIZE];
        int used = snprintf(name, sizeof name, "%s.%s", tamis_op_name(grid->op), grid->name);
        for (int i = 0; i < count; i++)
            used += snprintf(name + used, sizeof name - (size_t)used, ".%.*s",
                             (int)strcspn(words[i], " "), words[i]);
        visit(user, name);
        for (axis = count - 1; axis >= 0 && !*(words[axis] += strcspn(words[axis], " ") + 1);
             axis--)
            words[axis] = lists[axis];
    }
}

static void visit_drawn(tamis_op op, Types types, Visit *visit, void *user)
{
    char name[MAX_NAME_SIZE];
    int count = suite_row(op)->drawn[types];
    for (int number = 0; number < count; number++) {
        snprintf(name, sizeof name, "%s.%s.%d", tamis_op_name(op), drawings[types], number);
        visit(user, name);
    }
    for (size_t row = 0; types == TYPES_USUAL && tamis_op_variant_name(op, row); row++) {
        bool is_ours = tamis_op_variant_family(op, row) != TAMIS_FAMILY_LIBRARY;
        for (int number = 0; is_ours && number < DRAWN_FOR_A_VARIANT; number++) {
            snprintf(name, sizeof name, "%s.%s.%d.%s", tamis_op_name(op), drawings[types], number,
                     tamis_op_variant_name(op, row));
            visit(user, name);
        }
    }
}

void suite_visit(Visit *visit, void *user)
{
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (Types types = 0; types < TYPES_KINDS; types++)
            visit_drawn(op, types, visit, user);
        for (const Grid *grid = suite_grids; grid->op; grid++) {
            if (grid->op == op)
                visit_grid(grid, visit, user);
        }
    }
}

// Moves past the word that starts a name, and its dot, if that is `word`.
static bool take_word(const char **name, const char *word, size_t length)
{
    if (strcspn(*name, ".") != length || strncmp(*name, word, length) != 0)
        return false;
    *name += length + ((*name)[length] == '.');
    return true;
}

static bool take_from_list(const char **name, const char *list, Word *word)
{
    *word = (Word){0, strtoll(*name + (**name != '\0'), NULL, 10)};
    for (; *list; list += strcspn(list, " ") + 1, word->position++) {
        if (take_word(name, list, strcspn(list, " ")))
            return true;
    }
    return false;
}

// The end of a name may be a variant to prefer.
static bool take_variant(const char *rest, Case *c)
{
    c->preferred_variant = find_variant(c->op, rest);

    return !*rest || c->preferred_variant;
}

static bool make_from_grid(Random *random, const char *rest, Case *c)
{
    for (const Grid *grid = suite_grids; grid->op; grid++) {
        Word words[MAX_GRID_AXES];
        if (grid->op != c->op || !take_word(&rest, grid->name, strlen(grid->name)))
            continue;
        for (int i = 0; i < MAX_GRID_AXES && grid->lists[i]; i++) {
            if (!take_from_list(&rest, grid->lists[i], &words[i]))
                return false;
        }
        if (!take_variant(rest, c))
            return false;
        grid->make(random, words, c);
        return true;
    }
    return false;
}

static void draw(Random *random, Case *c)
{
    suite_row(c->op)->draw(random, c);
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        maybe_make_view(random, &c->inputs[i]);
}

uint64_t suite_hash(const char *name, uint64_t seed)
{
    Random random = {seed};
    for (; *name; name++)
        random.state = random_bits(&random) ^ (unsigned char)*name;
    return random.state;
}

bool suite_named(const char *name, uint64_t seed, Case *c)
{
    memset(c, 0, sizeof *c);
    const char *rest = name;
    for (c->op = 1; tamis_op_name(c->op) &&
                    !take_word(&rest, tamis_op_name(c->op), strlen(tamis_op_name(c->op)));)
        c->op++;
    if (!tamis_op_name(c->op) || strlen(name) >= sizeof c->name)
        return false;
    memcpy(c->name, name, strlen(name));
    c->desc = empty_description(c->op);
    Random random = {suite_hash(name, seed)};
    while (random.types < TYPES_KINDS &&
           !take_word(&rest, drawings[random.types], strlen(drawings[random.types])))
        random.types++;
    if (random.types == TYPES_KINDS) {
        random.types = TYPES_USUAL;
        return make_from_grid(&random, rest, c);
    }
    if (suite_row(c->op)->drawn[random.types] == 0)
        return false;
    size_t digits = strspn(rest, "0123456789");
    if (digits == 0 || !take_word(&rest, rest, digits) || !take_variant(rest, c))
        return false;
    draw(&random, c);
    return true;
}

bool suite_drawn(tamis_op op, Types types, int number, uint64_t seed, Case *c)
{
    char name[MAX_NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s.%d", tamis_op_name(op), drawings[types], number);
    return suite_named(name, seed, c);
}

void suite_case(tamis_op op, int number, uint64_t seed, Case *c)
{
    suite_drawn(op, TYPES_USUAL, number, seed, c);
}

bool suite_needs_f64(const char *name)
{
    const char *rest = name + strcspn(name, ".");
    rest += *rest == '.';
    for (Types types = 0; types < TYPES_KINDS; types++) {
        if (take_word(&rest, drawings[types], strlen(drawings[types])))
            return needs_f64(types);
    }
    return false;
}
