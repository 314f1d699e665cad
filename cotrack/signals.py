"""The signals with which a system or a closed terminal asks a program to end."""

import signal


def ending_signals() -> list[signal.Signals]:
    """Those that are ignored, as under `nohup`, stay so."""
    numbers = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name))
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
