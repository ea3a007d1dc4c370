"""Each way of reading a backup."""

from collections.abc import Iterator

from afd import built, running_afd
from backups import backup_of, check_restored, restore_by_service
from data import make_values
from processes import run, scratch
from report import GrowthRow
from rounds import Effort
from wide.growth import Timing, compare, has, once

PERSISTENCE = "`af-persistence`"


def stage(size: int) -> Iterator[Timing]:
    values = make_values(size)
    program = built("bin/af-persistence")
    with backup_of(values) as volume, scratch() as folder:
        yield Timing("Verifying a backup", PERSISTENCE, once(lambda: run(program, "verify", volume)))
        yield Timing(
            "Exporting it", PERSISTENCE, once(lambda: run(program, "export", volume), has(size, "revision"))
        )
        yield Timing(
            "Restoring it",
            "`afd restore`",
            once(lambda: run(built("bin/afd"), "restore", "--from", volume, "--data-dir", folder)),
        )
        with running_afd(folder=folder) as afd:
            check_restored(afd, values)
        yield Timing("Restoring it", PERSISTENCE, restore_by_service(volume, values)[0] * 1000)


def restores(_: Effort) -> Iterator[GrowthRow]:
    return compare(stage, 10_000, 100_000, "keys")
