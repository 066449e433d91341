"""Where the `refsvm` command starts. It imports nothing slow before Ctrl-C is looked after."""

import sys

from refsvm._runtime.interrupts import INTERRUPTED, deferred


def main() -> None:
    try:
        with deferred():
            from refsvm._cli import main as command
        command.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception:
        # A fault in refsvm. Python's own exit code would be 1, which means a proven fail.
        sys.excepthook(*sys.exc_info())
        sys.exit(3)


if __name__ == "__main__":
    main()
