#include "tests/support/faults.h"
#include "tests/support/support.h"

#include "api/core/marks.h"

enum { SIZE = 60 };

static Range random_range(Random *random)
{
    int64_t offset = random_between(random, 0, SIZE - 8);
    return (Range){(uint64_t)offset, (uint64_t)random_between(random, 0, 8)};
}

Test(marks, they_agree_with_a_word_for_each_byte)
{
    Random random = {3};
    Marks marks = {0};
    uint64_t words[SIZE] = {0};
    int wrong = 0;
    for (int turn = 0; turn < 5000; turn++) {
        Range range = random_range(&random);
        uint64_t bits = (uint64_t)random_between(&random, 0, 4), wanted = 0;
        tms_marks_set(&marks, range, bits);
        for (uint64_t i = 0; i < range.size; i++)
            words[range.offset + i] = bits;
        range = random_range(&random);
        for (uint64_t i = 0; i < range.size; i++)
            wanted |= words[range.offset + i];
        wrong += tms_marks_get(&marks, range) != wanted;
    }
    cr_expect_eq(wrong, 0);
    tms_marks_clear(&marks);
}

Test(marks, none_is_lost_for_want_of_memory)
{
    Marks marks = {0};
    faults.countdown = 1;
    for (uint64_t i = 0; i < 5; i++)
        tms_marks_set(&marks, (Range){2 * i, 1}, UINT64_C(1) << i);
    cr_assert_not_null(faults.struck);
    for (uint64_t i = 0; i < 5; i++)
        cr_expect(tms_marks_get(&marks, (Range){2 * i, 1}) >> i & 1);
    tms_marks_clear(&marks);
}
