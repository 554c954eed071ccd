"""Answers queries with Storm, in exact arithmetic, for `cargo xtask storm`.

The first argument is a JSON list of jobs, each a `model` (a DRN or PRISM file) and its `queries`. The answers go to the
file that the second argument names, since Storm itself writes to standard output.
"""

import json
import sys
from pathlib import Path

import stormpy


def answers(path: Path, queries: list[str]) -> list[str]:
    """The value of each query in the initial state: a fraction, `inf`, `true` or `false`."""
    if path.suffix == ".drn":
        program = None
        model = stormpy.build_model_from_drn[stormpy.Rational](path)
    else:
        program = stormpy.parse_prism_program(path)
        model = stormpy.build_model[stormpy.Rational](program)
    (initial,) = model.initial_states
    properties = (stormpy.parse_property(query, program) for query in queries)
    results = (stormpy.model_checking(model, it) for it in properties)
    return [str(it.get_value(initial) if it.is_quantitative() else it[initial]).lower() for it in results]


def main() -> None:
    jobs = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    results = [answers(Path(job["model"]), job["queries"]) for job in jobs]
    Path(sys.argv[2]).write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main()
