"""A progress bar for tunings that last."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tuner._results import Progress

_DELAY_S = 1.0


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _note_on(progress: Progress) -> str:
    parts = [f"{progress.done}" + (f"/{progress.total:.0f}" if progress.total else "") + " tried"]
    if progress.seconds_left is not None:
        parts.append(f"{progress.seconds_left:.0f} s left")
    if progress.failed:
        parts.append(f"{progress.failed} failed")
    if progress.best_time_us is not None:
        params = " ".join(f"{name}={value}" for name, value in progress.best_params.items())
        parts.append(f"best {progress.best_time_us:.1f} us {params}")
    return ", ".join(parts)


@contextmanager
def progress_bar(is_wanted: bool | None) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that updates it. None leaves it to whether anyone would see it."""
    if not (_is_watched() if is_wanted is None else is_wanted):
        yield lambda progress: None
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A notebook with no widgets still gets a bar, as text.
        from tqdm.auto import tqdm

    # It counts in shares of the whole, since a notebook's widget keeps its first total.
    with tqdm(
        total=1,
        delay=0 if is_wanted else _DELAY_S,
        desc="starting",
        leave=False,
        miniters=0,
        dynamic_ncols=True,
        bar_format="{desc} |{bar}| {elapsed}{postfix}",
    ) as bar:

        def show(progress: Progress) -> None:
            bar.n = min(progress.done / progress.total, 1) if progress.total else 0
            if progress.stage == "final":
                bar.n = 1
            bar.set_description_str(progress.stage, refresh=False)
            bar.set_postfix_str(_note_on(progress), refresh=False)
            bar.last_print_n = 0  # The share falls at each new size, and tqdm draws only a rise.
            bar.update(0)

        yield show
        bar.n = 1  # Or a notebook would keep it, in red.
