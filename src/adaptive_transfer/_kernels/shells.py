"""Lepski's rule over a set of candidate neighbours, sorting as few as possible.

With S_r the sum of the residuals y_i - h_i of the r nearest rows, the rule stops at the
first r with S_r^2 > sigma^2 r. Candidates are dropped into shells of similar distance.
A shell's count and residual sum bound S_r across it, and only a shell in which the
bound allows a crossing is sorted. A prediction needs only the side on which S_r first
crosses, and the shells alone usually tell that.

Keys are exact if `slack` is 0, and otherwise within `slack` of a multiple of the squared
distance, so rows up to `reach` shells apart can be out of order. The nearest r rows are
then all shells before some shell, and part of the window of `reach + 1` shells that
starts there.
"""

import numpy as np
from numba import uint64

from .jit import inlined
from .ordering import measure, sort
from .state import MOST_REACH, MOST_SHELLS, Residuals, Search, Workspace

_CLEAR, _CROSSED, _UNSURE = range(3)


@inlined
def _fill(
    space: Workspace,
    residuals: np.ndarray,
    n_candidates: int,
    per_shell: float,
    low: float,
    high: float,
    slack: float,
) -> tuple[int, int]:
    """Total the candidates by shell. Return `reach`, and the shell past the last."""
    keys, places, slots, shells = space.keys, space.places, space.links, space.shells
    n_shells = min(int(n_candidates / per_shell) + 1, MOST_SHELLS)
    width = max((high - low) / n_shells, 2 * slack / MOST_REACH, 1e-300)
    scale = 1 / width
    n_shells = min(n_shells, int((high - low) * scale) + 1)
    reach = min(int(np.ceil(2 * slack * scale)), MOST_REACH)
    # Empty shells on both sides let every window be whole.
    first, past = reach + 1, reach + 1 + n_shells
    for shell in range(past + reach):
        shells[shell].count = shells[shell].sum = 0
    for item in range(n_candidates):  # A loop of its own, so that it is vectorised.
        slots[item] = np.int32(min((keys[item] - low) * scale, n_shells - 1.0) + first)
    for item in range(n_candidates):
        slot = uint64(slots[item])
        shells[slot].count += 1
        shells[slot].sum += residuals[places[item]]
    count = total = 0
    for shell in range(past + reach):
        count, total = count + shells[shell].count, total + shells[shell].sum
        shells[shell].count, shells[shell].sum = count, total
    return reach, past


@inlined
def _swing(
    residuals: Residuals, shells: np.ndarray, inner: int, edge: int
) -> tuple[float, float]:
    """How far the rows after shell `inner`, up to shell `edge`, can lift and sink a sum."""
    _, _, up, down = residuals
    n_rows = shells[uint64(edge)].count - shells[uint64(inner)].count
    net = shells[uint64(edge)].sum - shells[uint64(inner)].sum
    # At worst each residual is `up` or `-down`. The margin covers rounding.
    rise = (n_rows * down + net) * (up / (up + down)) + n_rows
    return rise, rise - net


@inlined
def _screen(
    search: Search, query: int, shells: np.ndarray, reach: int, past: int, last: int
) -> int:
    """Look for a sure crossing that none on the other side can have come before."""
    count, earlier, bound = search.counts[query], search.sums[query], search.bound
    per_up, per_down = 1 / search.residuals.up, 1 / search.residuals.down
    may_rise = may_fall = False
    for shell in range(1, past):
        before = shells[uint64(shell - 1)].count
        if before >= last:
            break
        # S_r crosses soonest if all that moves it one way comes first.
        base = earlier + shells[uint64(shell - 1)].sum
        rise, fall = _swing(search.residuals, shells, shell - 1, shell + reach)
        top, bottom = base + rise, base - fall
        may_rise |= top * abs(top) > bound * (count + before + rise * per_up)
        may_fall |= -bottom * abs(bottom) > bound * (count + before + fall * per_down)
        if may_rise | may_fall:
            after = shells[uint64(shell + reach)].count
            total = earlier + shells[uint64(shell)].sum
            rise, fall = _swing(search.residuals, shells, shell, shell + reach)
            least = max(total - fall, -total - rise, 0.0)
            if (may_rise & may_fall) or after > last:
                break
            if least * least > bound * (count + after):
                search.counts[query], search.sums[query] = count + after, total
                return _CROSSED
    return _UNSURE if may_rise | may_fall or count + last == search.limit else _CLEAR


@inlined
def _link(space: Workspace, n_candidates: int, n_shells: int) -> None:
    """Chain each shell's candidates."""
    links, heads = space.links, space.heads
    for shell in range(n_shells):
        heads[shell] = -1
    for back in range(n_candidates):
        candidate = uint64(n_candidates - 1 - back)  # Backwards, so chains keep their order.
        slot = uint64(links[candidate])
        links[candidate], heads[slot] = heads[slot], candidate


@inlined
def _refine(
    X: np.ndarray,
    search: Search,
    query: int,
    space: Workspace,
    reach: int,
    past: int,
    last: int,
) -> bool:
    """Take the rows one by one wherever the rule may stop; True if it does."""
    keys, places, links, shells, heads, sorted_keys, sorted_rows, row_at = space
    queries, residuals, bound, limit, _, counts, sums, order = search
    count, earlier = counts[query], sums[query]
    listing = order.shape[1] > 0
    suspect = unsorted = 0  # last shell that may hold a crossing; next shell to sort
    end = cursor = total = 0  # ranks sorted; ranks summed; their sum
    for shell in range(1, past):
        before, after = shells[uint64(shell - 1)].count, shells[uint64(shell)].count
        if before >= last:
            break
        base = earlier + shells[uint64(shell - 1)].sum
        rise, fall = _swing(residuals, shells, shell - 1, shell + reach)
        extreme = max(base + rise, fall - base)
        if extreme * extreme > bound * (count + before + 1):
            suspect = shell + reach
        if after == before or not (shell <= suspect or listing or count + after >= limit):
            continue

        if unsorted <= shell - reach:
            unsorted = shell - reach
            end = cursor = shells[uint64(unsorted - 1)].count
            total = earlier + shells[uint64(unsorted - 1)].sum
        # Long rows wait on memory, so they are measured at least a batch at a time.
        fresh, batch = end, 0
        if reach and unsorted <= shell + reach:
            batch = min(X.shape[1] // 3, 24)
        while unsorted <= shell + reach or (end - fresh < batch and unsorted < past):
            link = heads[uint64(unsorted)]
            while link >= 0:
                sorted_rows[uint64(end)] = row_at[places[uint64(link)]]
                sorted_keys[uint64(end)] = keys[uint64(link)]
                link, end = links[uint64(link)], end + 1
            unsorted += 1
        if reach:
            measure(X, queries, query, space, fresh, end)
        sort(sorted_keys, sorted_rows, cursor, fresh, end)
        while cursor < min(after, last):
            row = sorted_rows[uint64(cursor)]
            total += residuals.by_row[row]
            if listing:
                order[query, count + cursor] = row
            cursor += 1
            r = count + cursor
            crossed = cursor > before and float(total) * float(total) > bound * r
            if crossed or r == limit:
                counts[query], sums[query] = r, total
                return True
    return False


@inlined
def walk(
    X: np.ndarray,
    search: Search,
    query: int,
    space: Workspace,
    n_candidates: int,
    n_certain: int,
    low: float,
    high: float,
    slack: float,
) -> bool:
    """Advance one query through its next `n_certain` neighbours; True if it stops.

    Those neighbours are among the candidates in `space`, whose keys are at least `low`
    and mostly at most `high`.
    """
    count = search.counts[query]
    last = min(n_certain, search.limit - count)
    # The boundary moves away as sqrt(r), so later shells can hold more rows.
    per_shell = max(4.0, np.sqrt(count) / 5)
    if search.sign_suffices:  # Estimated keys have fine shells, to keep the windows short.
        per_shell = 2.0 if slack else max(2.0, np.sqrt(count + n_candidates / 16) / 2)
    elif search.order.shape[1]:
        per_shell = 1.0
    residuals = search.residuals.by_place
    reach, past = _fill(space, residuals, n_candidates, per_shell, low, high, slack)
    outcome = _UNSURE
    if search.sign_suffices:
        outcome = _screen(search, query, space.shells, reach, past, last)
    if outcome == _UNSURE:
        _link(space, n_candidates, past + reach)
        if _refine(X, search, query, space, reach, past, last):
            return True
    if outcome != _CROSSED and not reach:  # Estimated keys leave no edge to resume from.
        search.counts[query] += n_candidates
        search.sums[query] += space.shells[past - 1].sum
    return outcome == _CROSSED
