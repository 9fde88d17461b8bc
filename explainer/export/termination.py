"""Termination signals as exceptions, so that an export removes its temporary files."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Windows has no SIGHUP.
_TERMINATION_SIGNALS = [member for member in signal.Signals if member.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def exit_on_termination_signal() -> Iterator[None]:
    """Raise SystemExit(128 + signal number) on SIGTERM or SIGHUP, unless it is ignored, as under nohup."""
    is_exiting = False

    def raise_system_exit(signal_number: int, frame: FrameType | None) -> None:
        nonlocal is_exiting
        # `timeout` signals the process and then its group. The second signal must not interrupt the cleanup.
        if not is_exiting:
            is_exiting = True
            raise SystemExit(128 + signal_number)

    handled_signals = [
        member for member in _TERMINATION_SIGNALS if signal.getsignal(member) == signal.SIG_DFL
    ]
    for member in handled_signals:
        signal.signal(member, raise_system_exit)
    try:
        yield
    finally:
        for member in handled_signals:
            signal.signal(member, signal.SIG_DFL)
