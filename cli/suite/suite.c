#include "cli/suite/suite.h"

#include "cli/suite/grids.h"

#include <stdio.h>
#include <stdlib.h>

enum { DRAWN = 280, DRAWN_FOR_A_VARIANT = 16 };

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

void suite_visit(Visit *visit, void *user)
{
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        char name[MAX_NAME_SIZE];
        for (int number = 0; number < DRAWN; number++) {
            snprintf(name, sizeof name, "%s.drawn.%d", tamis_op_name(op), number);
            visit(user, name);
        }
        for (size_t row = 0; tamis_op_variant_name(op, row); row++) {
            // That row runs a library's kernels, and none of ours.
            bool is_ours = strcmp(tamis_op_variant_name(op, row), "clblast_gemv") != 0;
            for (int number = 0; is_ours && number < DRAWN_FOR_A_VARIANT; number++) {
                snprintf(name, sizeof name, "%s.drawn.%d.%s", tamis_op_name(op), number,
                         tamis_op_variant_name(op, row));
                visit(user, name);
            }
        }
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
    if (c->op == TAMIS_OP_MAX_POOL || c->op == TAMIS_OP_AVG_POOL)
        draw_pool(random, c);
    else if (c->op == TAMIS_OP_TOPK)
        draw_topk(random, c);
    else if (c->op == TAMIS_OP_NMS)
        draw_nms(random, c);
    else if (c->op == TAMIS_OP_MULTICLASS_NMS)
        draw_multiclass_nms(random, c);
    else if (c->op == TAMIS_OP_LOCAL_PEAKS)
        draw_local_peaks(random, c);
    else
        draw_gather(random, c);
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
    c->desc.struct_size = op_syntax_named(tamis_op_name(c->op))->desc_size;
    Random random = {suite_hash(name, seed)};

    if (!take_word(&rest, "drawn", strlen("drawn")))
        return make_from_grid(&random, rest, c);
    size_t digits = strspn(rest, "0123456789");
    if (digits == 0 || !take_word(&rest, rest, digits) || !take_variant(rest, c))
        return false;
    draw(&random, c);
    return true;
}

void suite_case(tamis_op op, int number, uint64_t seed, Case *c)
{
    char name[MAX_NAME_SIZE];
    snprintf(name, sizeof name, "%s.drawn.%d", tamis_op_name(op), number);
    suite_named(name, seed, c);
}
