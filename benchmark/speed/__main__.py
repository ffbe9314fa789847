"""Run the speed measurements and print each beside its target: `python -m benchmark.speed [NAME...]`."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmark.speed.harness import Measurement


def describe(measured: Measurement) -> str:
    line = f"  {measured.name:<72} {measured.value:>10,.2f} {measured.unit:<10}"
    if measured.at_least is not None:
        line += (
            f" at least {measured.at_least:g}: {'met' if measured.value >= measured.at_least else 'MISSED'}"
        )
    if measured.at_most is not None:
        line += f" at most {measured.at_most:g}: {'met' if measured.value <= measured.at_most else 'MISSED'}"
    return line.rstrip()


def main(chosen: list[str]) -> None:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    names = [name for name in names if name != "harness" and not name.startswith("_")]
    if unknown := set(chosen) - set(names):
        raise SystemExit(f"No measurement is called {', '.join(unknown)}. Choose from {', '.join(names)}.")
    if len(chosen) != 1:
        # Each has a process of its own, since a command's peak memory starts from its parent's.
        for name in chosen or names:
            subprocess.run([sys.executable, "-m", __package__, name], check=True)
        return
    print(chosen[0], flush=True)
    for measured in import_module(f"benchmark.speed.{chosen[0]}").measure():
        print(describe(measured), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
