"""Grows a cache in place, to time commands against a large one.

The tasks that hold its measurements are copied under other template names, or with --deepen the
measurements are repeated within their own tasks under made-up params. Use it on a scratch copy.
"""

import argparse
import contextlib
import itertools
import sqlite3
from pathlib import Path

FORMAT = 2
RESULT = "status, message, time_us, final_us, limit_s, toolchain, details, measured_at"


def copy_task(db: sqlite3.Connection, task: int, suffix: str, room: int) -> int:
    """Returns the number of measurements added, which is at most `room`."""
    names = {"task": task, "suffix": suffix, "room": room}
    db.execute(
        "INSERT OR IGNORE INTO sources SELECT sources.template || :suffix, key, path, stored_at"
        " FROM sources JOIN tasks ON (tasks.template, source) = (sources.template, key)"
        " WHERE id = :task",
        names,
    )
    copy = db.execute(
        "INSERT INTO tasks (template, source, device, problem, method)"
        " SELECT template || :suffix, source, device, problem, method FROM tasks WHERE id = :task",
        names,
    ).lastrowid
    db.execute(
        "INSERT INTO verdicts SELECT ?, params, time_us, toolchain, details, decided_at, image,"
        " default_ptx FROM verdicts WHERE task = ?",
        (copy, task),
    )
    return db.execute(
        f"INSERT INTO measurements SELECT ?, position, params, {RESULT} FROM measurements"
        " WHERE task = ? ORDER BY position LIMIT ?",
        (copy, task, room),
    ).rowcount


def deepen_task(db: sqlite3.Connection, task: int, room: int) -> int:
    """Doubles the task's measurements, but adds at most `room`. Returns the number added."""
    (count,) = db.execute("SELECT count(*) FROM measurements WHERE task = ?", (task,)).fetchone()
    return db.execute(
        "INSERT INTO measurements SELECT task, position + :count,"
        f" json_set(params, '$.COPY', position + :count), {RESULT} FROM measurements"
        " WHERE task = :task ORDER BY position LIMIT :room",
        {"task": task, "count": count, "room": room},
    ).rowcount


def add_sizes(db: sqlite3.Connection, sizes: range, param: str, values: range) -> None:
    """Copies the only task to other `n`, with a row for each value of `param`. Winners differ."""
    ((task,),) = db.execute("SELECT id FROM tasks")
    db.execute("CREATE TEMP TABLE made_up (place INTEGER, value INTEGER)")
    db.executemany("INSERT INTO made_up VALUES (?, ?)", enumerate(values))
    for n in sizes:
        names = {"task": task, "n": n, "path": f"$.{param}", "winner": values[n % len(values)]}
        names["copy"] = db.execute(
            "INSERT INTO tasks (template, source, device, problem, method) SELECT template, source,"
            " device, json_set(problem, '$.n', :n), method FROM tasks WHERE id = :task",
            names,
        ).lastrowid
        db.execute(
            "INSERT INTO verdicts SELECT :copy, json_set(params, :path, :winner), time_us,"
            " toolchain, details, decided_at, image, default_ptx FROM verdicts WHERE task = :task",
            names,
        )
        db.execute(
            "INSERT INTO measurements SELECT :copy, place, json_set(params, :path, value),"
            f" {RESULT} FROM measurements CROSS JOIN made_up WHERE task = :task AND position = 0",
            names,
        )
    db.commit()


def grow(db: sqlite3.Connection, wanted: int, deepen: bool) -> int:
    if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
        raise SystemExit(f"this is not a cache of format {FORMAT}")
    tasks = [task for (task,) in db.execute("SELECT DISTINCT task FROM measurements")]
    if not tasks:
        raise SystemExit("the cache has no measurements to copy")
    total: int = db.execute("SELECT count(*) FROM measurements").fetchone()[0]
    for task in itertools.cycle(tasks):
        room = wanted - total
        if room <= 0:
            break
        total += deepen_task(db, task, room) if deepen else copy_task(db, task, f"_{total}", room)
    db.commit()
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--measurements", type=int, default=1_000_000, help="the total to reach")
    parser.add_argument("--deepen", action="store_true", help="grow the tasks, not their number")
    arguments = parser.parse_args()
    uri = f"{arguments.cache.resolve().as_uri()}?mode=rw"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
            total = grow(db, arguments.measurements, arguments.deepen)
    except sqlite3.Error as error:
        raise SystemExit(f"{arguments.cache}: {error}") from error
    print(f"{arguments.cache} holds {total} measurements")


if __name__ == "__main__":
    main()
