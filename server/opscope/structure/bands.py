"""Cuts a level that nothing else made small enough into consecutive bands."""

from itertools import accumulate, pairwise
from math import ceil, log

from opscope.structure.level import Level
from opscope.structure.parts import Part, enclose

_BAND_SIZE = 20
_MOST_BANDS = 12


def cut_bands(level: Level, most_bands: int) -> list[Part]:
    """Bands of about equal size, each ending where the fewest results are still wanted."""
    parts = level.parts
    wanted = max(2, ceil(len(parts) / _BAND_SIZE))
    tiers = max(1, ceil(log(wanted, _MOST_BANDS) - 1e-9))
    count = max(2, min(ceil(wanted ** (1 / tiers)), most_bands))

    changes = [0] * (len(parts) + 1)
    for position, readers in enumerate(level.after):
        if readers:
            changes[position + 1] += 1
            changes[readers[-1] + 1] -= 1
    widths = list(accumulate(changes))  # of the gap before each position

    size = len(parts) / count
    cuts = [0]
    for number in range(1, count):
        ideal = round(number * size)
        window = range(ideal - int(size / 3), ideal + int(size / 3) + 1)
        cuts.append(min((widths[at], abs(at - ideal), at) for at in window)[2])
    bands = [enclose(parts[start:stop], "group") for start, stop in pairwise([*cuts, len(parts)])]
    for band in bands:
        band.settled = True
    return [band if len(band.parts) > 1 else band.parts[0] for band in bands]
