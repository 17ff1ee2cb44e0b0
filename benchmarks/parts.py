"""The command line of a benchmark that has several parts."""

import argparse
from collections.abc import Callable, Sequence

import cv2


def run_parts(command: str, description: str, functions: Sequence[Callable[[], None]]) -> None:
    """A part is named after its function, and described by its docstring."""
    parts = {function.__name__.replace("_", "-"): function for function in functions}
    parser = argparse.ArgumentParser(
        prog=command,
        description=description,
        epilog="\n".join(f"{name:<12}{part.__doc__}" for name, part in parts.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="part", help="by default, all of them")
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    cv2.setNumThreads(0)
    for name in names:
        print(f"{name}: {parts[name].__doc__}", flush=True)
        parts[name]()
