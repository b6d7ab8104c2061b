#include "tests/support/support.h"

static uint16_t rounded(tamis_dtype dtype, double value)
{
    uint16_t bits;
    store_number(dtype, &bits, value);
    return bits;
}

Test(reference_elements, halves_have_their_ieee_values)
{
    cr_expect_eq(load_number(TAMIS_F16, &(uint16_t){0x3c00}), 1);
    cr_expect_eq(load_number(TAMIS_F16, &(uint16_t){0xfbff}), -65504);
    cr_expect_eq(load_number(TAMIS_F16, &(uint16_t){0x0001}), 0x1p-24);
    cr_expect_eq(load_number(TAMIS_F16, &(uint16_t){0x7c00}), INFINITY);
    cr_expect(isnan(load_number(TAMIS_F16, &(uint16_t){0x7c01})));
    cr_expect_eq(load_number(TAMIS_BF16, &(uint16_t){0x4049}), 3.140625);
    cr_expect_eq(load_number(TAMIS_BF16, &(uint16_t){0x0001}), 0x1p-133);
}

Test(reference_elements, rounding_is_to_nearest_even)
{
    cr_expect_eq(rounded(TAMIS_F16, 1 + 0x1p-11), 0x3c00);
    cr_expect_eq(rounded(TAMIS_F16, 1 + 0x3p-11), 0x3c02);
    cr_expect_eq(rounded(TAMIS_F16, 65519), 0x7bff);
    cr_expect_eq(rounded(TAMIS_F16, 65520), 0x7c00);
    cr_expect_eq(rounded(TAMIS_F16, 0x1p-25), 0x0000);
    cr_expect_eq(rounded(TAMIS_F16, -0x3p-26), 0x8001);
    cr_expect_eq(rounded(TAMIS_BF16, 1 + 0x1p-8 + 0x1p-40), 0x3f81);
}

Test(reference_elements, every_half_survives_a_round_trip)
{
    int wrong = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        for (tamis_dtype dtype = TAMIS_F16; dtype <= TAMIS_BF16; dtype++) {
            double value = load_number(dtype, &(uint16_t){(uint16_t)bits});
            wrong += !isnan(value) && rounded(dtype, value) != bits;
        }
    }
    cr_expect_eq(wrong, 0);
}
