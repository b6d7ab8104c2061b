// The search of search.h on a CPU, among tokens in a list. For the cpu family only.

// A place is a key with the index below it.
typedef struct {
    ulong place, weight;
} Token;

typedef struct {
    ulong weight, count;
} Tally;

typedef struct {
    Tally through;
    ulong place; // of the token that reached the goal, or else the search's limit
} Found;

FUNCTION Tally tally_sum(Tally a, Tally b)
{
    return (Tally){a.weight + b.weight, a.count + b.count};
}

FUNCTION bool reaches(Tally tally, Tally goal)
{
    return tally.weight >= goal.weight || tally.count >= goal.count;
}

// Moves the tokens up to `pivot` to the front, with no branch, and returns their tally.
FUNCTION Tally partition(global Token *list, uint count, ulong pivot)
{
    Tally front = {0, 0};
    NO_UNROLL
    for (uint i = 0; i < count; i++) {
        Token token = list[i];
        ulong is_in_front = token.place <= pivot;
        list[i] = list[front.count];
        list[front.count] = token;
        front = tally_sum(front, (Tally){token.weight & -is_in_front, is_in_front});
    }
    return front;
}

// Halves the range of places, and not the list, so that no order of tokens can slow it.
__attribute__((noinline)) static Found search_list(global Token *list, uint count, ulong limit,
                                                   Tally before, Tally goal)
{
    Tally all = partition(list, count, limit);
    if (!reaches(tally_sum(before, all), goal))
        return (Found){tally_sum(before, all), limit};
    for (count = (uint)all.count; count > 1;) {
        ulong low = limit, high = 0;
        NO_UNROLL
        for (uint i = 0; i < count; i++) {
            low = min(low, list[i].place);
            high = max(high, list[i].place);
        }
        Tally front = partition(list, count, low + (high - low) / 2);
        if (reaches(tally_sum(before, front), goal)) {
            count = (uint)front.count;
        } else {
            before = tally_sum(before, front);
            list += front.count;
            count -= (uint)front.count;
        }
    }
    return (Found){tally_sum(before, (Tally){list->weight, 1}), list->place};
}
