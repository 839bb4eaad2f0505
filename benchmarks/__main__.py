"""`python -m benchmarks [OPTION ...] [NAME ...]` prints the tables of docs/performance.md."""

import argparse
import compileall
import os
import platform
from pathlib import Path

from tests.support.project import PROJECT_ROOT

from . import (
    builtin,
    check,
    definition,
    facts,
    grep,
    interfaces,
    introspection,
    load_ext,
    memory,
    page,
    peers,
)


def main() -> None:
    benchmarks = {
        "peers": lambda: peers.main(arguments.peers),
        "memory": memory.main,
        "facts": facts.main,
        "check": lambda: check.main(arguments.corpus, arguments.waldean),
        "definition": definition.main,
        "load_ext": load_ext.main,
        "introspection": introspection.main,
        "builtin": builtin.main,
        "grep": grep.main,
        "interfaces": interfaces.main,
        "page": page.main,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(benchmarks)}; by default all")
    parser.add_argument("--peers", action="store_true", help="also install and time two other tools (1.2 GB)")
    parser.add_argument("--corpus", type=Path, metavar="DIRECTORY", help="the notebooks for `check`")
    parser.add_argument("--waldean", type=Path, metavar="EXECUTABLE", help="a `waldean` to run in `check`")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.names) - set(benchmarks):
        parser.error(f"unknown benchmark {min(unknown_names)!r}; choose from {', '.join(benchmarks)}")
    compileall.compile_dir(PROJECT_ROOT / "eli5_jupyter", quiet=1)  # installers precompile bytecode
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in arguments.names or benchmarks:
        print(f"\n## {name} (load {os.getloadavg()[0]:.1f})", flush=True)
        benchmarks[name]()


if __name__ == "__main__":
    main()
