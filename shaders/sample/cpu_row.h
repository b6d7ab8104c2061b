// The passes of cpu_draw.cl over a row, a block at a time. For the cpu family only.

#define CPU_BINS (1u << CPU_BIN_BITS)
#define DEPTH_BITS_IN_BIN 14u // so the first bins span 32 octaves

typedef struct {
    ulong first, last;
} Span;

typedef struct {
    Numbers logits, bias;
    uint size, index_bits, block_bits, blocks, room, lost_bits, best;
    float scale;
    global LooseWords *copy; // of a block
    global uint *block_keys; // the best of each
    global Token *list;
    global Tally *bins;
} Row;

FUNCTION ulong place_of(const Row *row, uint key, uint index)
{
    return (ulong)key << row->index_bits | index;
}

FUNCTION uint8 flushed8(uint8 bits)
{
    return bits &
           (as_uint8((as_int8(bits) & 0x7fffffff) > (int)SMALLEST_NORMAL_BITS) | 0x80000000u);
}

__attribute__((noinline)) static void copy_block(const Row *row, uint first, uint vectors)
{
    uint8 numbers[CPU_MOST_BLOCK / 8], added[CPU_MOST_BLOCK / 8];
    uint count = min(8 * vectors, row->size - first), filled = divide_up(count, 8);
    global LooseWords *copy = row->copy;
    read_numbers(&row->logits, first, count, numbers);
    if (row->bias.bytes != 0) {
        read_numbers(&row->bias, first, count, added);
        NO_UNROLL
        for (uint i = 0; i < filled; i++)
            numbers[i] =
                flushed8(as_uint8(as_float8(flushed8(numbers[i])) + as_float8(flushed8(added[i]))));
    }
    NO_UNROLL
    for (uint i = 0; i < vectors; i++)
        copy[i] = i < filled ? numbers[i] : (uint8)NAN_BITS;
}

FUNCTION uint vectors_in_block(const Row *row)
{
    return 1u << row->block_bits >> 3;
}

// As the bits of f32, with NaN past the row's end.
FUNCTION const global LooseWords *read_block(const Row *row, uint block)
{
    uint first = block << row->block_bits;
    if (row->logits.step == 4 && row->logits.bytes == 4 && row->bias.bytes == 0 &&
        block + 1 < row->blocks)
        return (const global LooseWords *)(row->logits.first + 4 * (size_t)first);
    copy_block(row, first, vectors_in_block(row));
    return row->copy;
}

FUNCTION uint least_of(uint8 v)
{
    v = min(v, v.s45670123);
    v = min(v, v.s23016745);
    return min(v.s0, v.s1);
}

// A comparison of floats passes over NaN, but may take a denormal for zero. So a block whose best
// is as small as that is read again as keys.
FUNCTION uint best_of_block(const global LooseWords *numbers, uint vectors)
{
    float8 even = -INFINITY, odd = -INFINITY;
    NO_UNROLL
    for (uint i = 0; i < vectors; i += 2) {
        even = as_float8(numbers[i]) > even ? as_float8(numbers[i]) : even;
        odd = as_float8(numbers[i + 1]) > odd ? as_float8(numbers[i + 1]) : odd;
    }
    even = even > odd ? even : odd;
    float4 four = even.lo > even.hi ? even.lo : even.hi;
    float2 two = four.lo > four.hi ? four.lo : four.hi;
    uint bits = as_uint(two.x > two.y ? two.x : two.y);
    if ((bits & INFINITY_BITS) != 0)
        return key_of_logit(bits);
    uint8 keys = NO_KEY;
    NO_UNROLL
    for (uint i = 0; i < vectors; i++)
        keys = min(keys, keys_of_logits(numbers[i]));
    return least_of(keys);
}

// Returns the best key of all.
FUNCTION uint find_block_keys(const Row *row)
{
    uint best = NO_KEY;
    for (uint block = 0; block < row->blocks; block++)
        best = min(best, row->block_keys[block] =
                             best_of_block(read_block(row, block), vectors_in_block(row)));
    return best;
}

FUNCTION void clear_bins(global Tally *bins)
{
    for (uint bin = 0; bin < CPU_BINS; bin++)
        bins[bin] = (Tally){0, 0};
}

// The weights of a block come first, in a loop of their own, so that their long sums overlap. What
// is no token goes in the bin after the last.
FUNCTION void tally_by_depth(const Row *given)
{
    const Row row = *given;
    clear_bins(row.bins);
    for (uint block = 0; block < row.blocks; block++) {
        uint8 bins[CPU_MOST_BLOCK / 8];
        ulong8 weights[CPU_MOST_BLOCK / 8];
        if (row.block_keys[block] == NO_KEY)
            continue;
        const global LooseWords *numbers = read_block(given, block);
        NO_UNROLL
        for (uint i = 0; i < vectors_in_block(&row); i++) {
            uint8 depths = depths_of(numbers[i], row.best, row.scale);
            weights[i] = integer_weights(depths, row.lost_bits);
            bins[i] = as_float8(numbers[i]) > -INFINITY
                          ? min(depths >> DEPTH_BITS_IN_BIN, (uint8)(CPU_BINS - 1))
                          : (uint8)CPU_BINS;
        }
        for (uint i = 0; i < 8 * vectors_in_block(&row); i++) {
            global Tally *bin = &row.bins[((uint *)bins)[i]];
            *bin = tally_sum(*bin, (Tally){((ulong *)weights)[i], 1});
        }
    }
}

FUNCTION uint bin_shift(Span span)
{
    ulong bins = (span.last - span.first) >> CPU_BIN_BITS;
    return bins >> 32 ? 64 - clz((uint)(bins >> 32)) : 32 - clz((uint)bins);
}

FUNCTION void weigh_list(const Row *row, uint count)
{
    for (uint first = 0; first < count; first += 8) {
        uint8 bits;
        for (uint i = 0; i < 8; i++)
            ((uint *)&bits)[i] = flip_positive(
                (uint)(row->list[min(first + i, count - 1)].place >> row->index_bits));
        ulong8 weights = integer_weights(depths_of(bits, row->best, row->scale), row->lost_bits);
        for (uint i = 0; i < 8; i++)
            row->list[first + i].weight = ((ulong *)&weights)[i];
    }
}

// Lists a span's tokens from any `next_block` on, until there are more than the room. The list has
// a block and a vector to spare. Returns how many.
__attribute__((noinline)) static uint list_span(const Row *given, Span span, uint *next_block)
{
    const Row row = *given;
    uint first_key = (uint)(span.first >> row.index_bits),
         more_keys = (uint)(span.last >> row.index_bits) - first_key;
    uint count = 0, block = next_block ? *next_block : 0;
    for (; block < row.blocks && count <= row.room; block++) {
        uint index = block << row.block_bits;
        if (place_of(&row, row.block_keys[block], index) > span.last)
            continue;
        const global LooseWords *numbers = read_block(given, block);
        ulong lanes = 0;
        NO_UNROLL
        for (uint i = 0; i < vectors_in_block(&row); i++)
            lanes |= (ulong)lanes_of(keys_of_logits(numbers[i]) - first_key <= more_keys) << 8 * i;
        for (; lanes != 0; lanes &= lanes - 1) {
            uint lane = lowest_lane(lanes);
            ulong place =
                place_of(&row, key_of_logit(((const global uint *)numbers)[lane]), index + lane);
            row.list[count].place = place;
            count += place - span.first <= span.last - span.first;
        }
    }
    if (next_block)
        *next_block = block;
    weigh_list(&row, count);
    return count;
}

// For a span that is too full to list: of ties, or of logits that are very close.
FUNCTION void tally_by_place(const Row *row, Span span, global Tally *bins)
{
    uint shift = bin_shift(span);
    clear_bins(bins);
    for (uint block = 0; block < row->blocks;) {
        NO_UNROLL
        for (uint i = list_span(row, span, &block); i-- > 0;) {
            global Tally *bin = &bins[(row->list[i].place - span.first) >> shift];
            *bin = tally_sum(*bin, (Tally){row->list[i].weight, 1});
        }
    }
}
