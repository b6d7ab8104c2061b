#ifndef TMS_SHADERS_SAMPLE_PARAMS_H
#define TMS_SHADERS_SAMPLE_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES)
CONSTANT(1, SPEC_BIAS_BYTES) // 0 for none

#define BIN_BITS 9u
#define BINS (1u << BIN_BITS)
#define TALLY_WORDS 3u     // a weight of two, and a count
#define CHOSEN_PER_LANE 8u // blocks that sample_draw can hold
#define CPU_BIN_BITS 11u
#define CPU_MOST_BLOCK 64u

// The words at the start of a row's part of `work`.
#define ROW_UNIFORM 0u
#define ROW_LISTED 1u // how many tokens have asked for a place on the list
#define ROW_INDEX 2u
#define ROW_PROBABILITY 3u
#define ROW_COUNT 4u
#define ROW_PEAKS 8u // a pair for each group of sample_peaks: its best key, and its worst

// A span in `work`: its first key, its last, and the tally of all before it.
#define SPAN_WORDS 5u
#define SEARCHES 3u

// Where sample_draw finds the tokens that matter.
#define FROM_ROW 0u
#define FROM_LIST 1u   // which sample_collect has made, unless it overflowed
#define FROM_BLOCKS 2u // the k with the best tokens

#define SECTION_BINS 16u
#define STATE_WORDS 32u
#define TALLIES_WORDS ((BINS + BINS / SECTION_BINS) * TALLY_WORDS)
#define DRAW_SHARED_WORDS(lanes) (TALLIES_WORDS + STATE_WORDS + (4u + CHOSEN_PER_LANE) * (lanes))

STRUCT(SampleParams)
{
    // Over rows. For sample: logits, bias, uniform and settings. For top-k's probabilities: logits,
    // values, the counts of the logits and those of the values.
    WalkAxis walk[MAX_DIMS];
    Divisor parts; // of a row: groups, teams or invocations
    uint walk_rank;
    uint rows;
    uint size;
    uint logits_step;
    uint logits_bytes;
    uint logits_are_bf16;
    uint lost_bits; // of a weight's 39 bits of fraction, so that a row's sum fits 64

    uint bias_step;
    uint bias_bytes;
    uint bias_is_bf16;
    uint k; // NO_INDEX if it keeps all
    uint has_settings;
    uint settings_step;
    uint temperature; // these three are the bits of an f32
    uint top_p;
    uint min_p;
    uint index_words;

    uint source;
    uint block_bits; // a block has 2^block_bits tokens
    uint blocks;     // in a row
    uint pitch;      // words of `work` for a row; these say where in those
    uint tallies_at;
    uint spans_at;
    uint list_at; // of tokens, or of the blocks' best
    uint list_room;
    uint saved_at; // sample_draw's shared memory, between its launches
    uint slice;    // tokens that it reads in a turn
    uint turns;
    uint resumes;
    uint suspends;
    uint per_item; // rows that a work-item of the cpu family owns, or results of sample_shares
    uint items_at;
    uint item_pitch;

    uint values_step;
    uint nans_lead; // in `values`, whatever their sign
    uint has_counts;
    uint team_bits;
    uint sums; // of each row; with 0, sample_shares adds the values up itself
};

#endif
