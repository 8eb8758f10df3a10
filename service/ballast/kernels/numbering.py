"""Numbering hashes in the order in which they first appear."""

import numpy as np

from ballast.arrays import Array
from ballast.kernels.jit import lean


@lean
def number_hashes(hashes: Array, slots: Array, numbers: Array, firsts: Array, counts: Array) -> int:
    """Fills each hash's number, and each number's first place and count. Returns how many numbers there are.

    `slots` is a hash table with linear probing: zeros, more than there are hashes, and a power of two of them.
    """
    mask, found = np.uint64(len(slots) - 1), 0
    for place in range(len(hashes)):
        slot = hashes[place] & mask
        while slots[slot] and hashes[firsts[slots[slot] - 1]] != hashes[place]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            firsts[found], counts[found] = place, 0
            found += 1
            slots[slot] = found
        numbers[place] = slots[slot] - 1
        counts[numbers[place]] += 1
    return found
