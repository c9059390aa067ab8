"""How large each part of a split is to be, and which whole groups of records come to that size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.core.training.mixture import apportion
from corpusmill.corpora.columns import Mask
from corpusmill.corpora.derived.settings import REST

# The groups that are swapped in or out in search of an exact count, and the most records that this may move.
SWAPPED, MOST_MOVED = 500, 2_000_000
Numbers = NDArray[np.signedinteger[Any]]


def sizes_of(split: Mapping[str, Any], total: int) -> dict[str, int]:
    shares = {name: split[name] for name in sorted(split) if isinstance(split[name], float)}
    sizes = {name: amount for name, amount in split.items() if isinstance(amount, int)}
    if round(sum(shares.values()), 9) == 1:
        sizes |= zip(shares, apportion(total, list(shares.values())).tolist(), strict=True)
    else:
        sizes |= {name: round(share * total) for name, share in shares.items()}
    asked, rest = sum(sizes.values()), [name for name in split if split[name] == REST]
    if asked + len(rest) > total:
        parts = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
        also = f" and a `{REST}`" if rest else ""
        raise UserError(
            f"`split` asks for {asked:,} records ({parts}){also}, and there are only {total:,}. Lower it."
        )
    if empty := [name for name, size in sizes.items() if not size]:
        raise UserError(
            f"`split` would leave '{empty[0]}' empty, as there are only {total:,} records. Raise it."
        )
    return sizes | dict.fromkeys(rest, total - asked)


def fill(wanted: int, sizes: Numbers, strata: Numbers) -> Mask:
    """The earliest groups that have `wanted` records between them, with each stratum in its share."""
    chosen = np.zeros(len(sizes), bool)
    order, held = np.argsort(strata, kind="stable"), np.bincount(strata, sizes)
    members = np.split(order, np.cumsum(np.bincount(strata))[:-1])
    room, left = wanted, int(sizes.sum())
    for stratum in np.argsort(held, kind="stable")[
        np.count_nonzero(held == 0) :
    ]:  # The largest take up the slack.
        groups, quota = members[stratum], round(room * held[stratum] / left)
        chosen[groups] = own = _earliest(quota, sizes[groups])
        taken, others = int(sizes[groups[own]].sum()), groups[~own]
        if len(others) and (size := sizes[least := others[np.argmin(sizes[others])]]) <= min(
            2 * (quota - taken), room - taken
        ):
            chosen[least], taken = True, taken + int(size)
        room, left = room - taken, left - int(held[stratum])
    if gap := wanted - int(sizes[chosen].sum()):
        chosen[~chosen] = _earliest(gap, sizes[~chosen])
    return chosen if sizes[chosen].sum() == wanted else _nearest(wanted, sizes, chosen)


def _earliest(room: int, sizes: Numbers) -> Mask:
    """Each that still fits."""
    chosen = np.zeros(len(sizes), bool)
    while len(fitting := np.flatnonzero(~chosen & (sizes <= room))):
        taken = fitting[np.cumsum(sizes[fitting]) <= room]
        chosen[taken], room = True, room - int(sizes[taken].sum())
    return chosen


def _nearest(wanted: int, sizes: Numbers, chosen: Mask) -> Mask:
    """By the sums that some of the last chosen groups, and the next others, can make. Never none at all."""
    last = np.flatnonzero(chosen)[::-1][:SWAPPED]
    last, others = last[np.cumsum(sizes[last]) <= MOST_MOVED][::-1], np.flatnonzero(~chosen)
    pool = np.concatenate((last, others[:SWAPPED], others[SWAPPED:][np.argsort(sizes[others[SWAPPED:]])[:1]]))
    target = wanted - int(sizes[chosen].sum() - sizes[last].sum())
    if target <= 2 * MOST_MOVED:
        chosen[last] = False
        reached_by = np.full(2 * target + 1, -1, np.int16)
        reached_by[0] = len(pool)
        for place, size in enumerate(sizes[pool].tolist()):
            later = reached_by[size:]
            later[(reached_by[: len(later)] >= 0) & (later < 0)] = place
            if reached_by[target] >= 0:
                break
        sums = np.flatnonzero(reached_by >= 0)[::-1]
        left = int(sums[np.argmin(abs(sums - target))])
        while left:
            chosen[group := pool[reached_by[left]]] = True
            left -= int(sizes[group])
    elif len(others) and sizes[others].min() < 2 * (wanted - sizes[chosen].sum()):
        chosen[others[np.argmin(sizes[others])]] = True
    chosen[np.argmin(sizes)] |= not chosen.any()
    return chosen
