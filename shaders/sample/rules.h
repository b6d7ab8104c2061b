// A row's settings, and the weights that they ask for.

#define ONE_BITS 0x3f800000u
#define LEAST_TEMPERATURE_BITS 0x1c800000u // 2^-70

STRUCT(Rules)
{
    float scale; // from a difference of logits to a depth
    uint k;
    uint top_p; // these two are the bits of an f32 from 0 to 1
    uint min_p;
};

FUNCTION uint clamped_setting(uint bits, uint most, uint usual)
{
    uint within = bits >= 0x80000000u ? 0u : min(bits, most);
    return is_nan(bits) ? usual : within;
}

FUNCTION Rules read_rules(ENV, uint4 row)
{
    uint4 given = UINT4(params.temperature, params.top_p, params.min_p, 0u);
    if (params.has_settings != 0u)
        given = UINT4(WORD(settings, row.w), WORD(settings, row.w + params.settings_step),
                      WORD(settings, row.w + 2u * params.settings_step), 0u);
    uint temperature = clamped_setting(given.x, INFINITY_BITS, ONE_BITS);
    Rules rules;
    rules.scale =
        exact_quotient(DEPTH_OF_A_NAT, as_float(max(temperature, LEAST_TEMPERATURE_BITS)));
    rules.k = temperature == 0u ? 1u : params.k;
    rules.top_p = clamped_setting(given.y, ONE_BITS, ONE_BITS);
    rules.min_p = clamped_setting(given.z, ONE_BITS, 0u);
    return rules;
}

// The last key that min_p keeps. Weights never rise with the key.
FUNCTION uint last_heavy_key(Rules rules, uint best)
{
    uint low = best, high = best == INFINITE_KEY ? INFINITE_KEY : LAST_KEY;
    while (rules.min_p != 0u && low < high) {
        uint middle = high - (high - low) / 2u, before = middle - 1u;
        bool is_heavy = float_weight(depth_of(middle, best, rules.scale)) >= rules.min_p;
        low = is_heavy ? middle : low;
        high = is_heavy ? high : before;
    }
    return high;
}

// Of an f32 below 1, in units of 2^-32.
FUNCTION uint fraction_of(uint bits)
{
    EXACT float scaled = as_float(bits) * POWER_OF_TWO(32);
    return to_uint(scaled);
}

// Rounded down.
FUNCTION uint2 part_of(uint2 weight, uint fraction)
{
    return wide_add(UINT2(weight.y * fraction, mul_hi(weight.y, fraction)),
                    UINT2(mul_hi(weight.x, fraction), 0u));
}

#define NO_WEIGHT_GOAL UINT2(0xffffffffu, 0x7fffffffu)

// The running weight that ends the nucleus.
FUNCTION uint2 nucleus_goal(Rules rules, uint2 total)
{
    uint fraction = fraction_of(min(rules.top_p, ONE_BITS - 1u));
    uint2 part = part_of(total, fraction);
    uint2 goal =
        wide_add(part, UINT2(to_uint(total.x * fraction != 0u || (part.x | part.y) == 0u), 0u));
    uint2 none = NO_WEIGHT_GOAL;
    return rules.top_p == ONE_BITS ? none : goal;
}

// The running weight that the drawn token is the first to reach.
FUNCTION uint2 draw_goal(uint random_bits, uint2 kept)
{
    return wide_add(part_of(kept, fraction_of(clamped_setting(random_bits, ONE_BITS - 1u, 0u))),
                    UINT2(1u, 0u));
}
