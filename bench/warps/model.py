"""A launch's time on a GPU the size of an H100. No GPU has confirmed it: it only ranks designs."""

from .machine import Launched

UNITS = 132
CYCLES_IN_US = 1900
ISSUED_IN_CYCLE = 2.6  # warp instructions, by a unit
LANES_IN_UNIT = 1536
SHARED_IN_UNIT = 228 << 10
CACHE_BYTES = 32 << 20
CACHE_BYTES_IN_US, MEMORY_BYTES_IN_US = 4.5e6, 3e6
LAUNCH_US = 2


def limits_us(launched: Launched) -> dict[str, float]:
    """The time that each resource would take alone."""
    counts = launched.counts
    by_shared = SHARED_IN_UNIT // max(launched.program.shared_bytes, 1)
    resident = UNITS * min(LANES_IN_UNIT // launched.launch["group_size"], by_shared, 32)
    fresh_bytes = 32 * counts["sectors"]
    cycles = {
        "latency": max(counts["most_cycles"], counts["cycles"] / resident),
        "issue": max(counts["most_instructions"], counts["instructions"] / UNITS) / ISSUED_IN_CYCLE,
        "banks": max(counts["most_passes"], counts["passes"] / UNITS),
    }
    return {name: each / CYCLES_IN_US for name, each in cycles.items()} | {
        "memory": max(
            32 * counts["group_sectors"] / CACHE_BYTES_IN_US,
            fresh_bytes / MEMORY_BYTES_IN_US if fresh_bytes > CACHE_BYTES else 0,
        )
    }


def modelled_us(launched: Launched) -> float:
    """They overlap, but not wholly."""
    return LAUNCH_US + float(sum(each**3 for each in limits_us(launched).values()) ** (1 / 3))
