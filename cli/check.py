"""``millbench check``."""

import traceback
from typing import Annotated

import typer

import millbench
from millbench.cli.options import Parameters, parameter_tables
from millbench.cli.output import complain, say
from millbench.records.errors import InputError


def check(
    method: Annotated[str, typer.Argument(help="module:Class, file.py:Class or an installed method's name.")],
    param: Parameters = None,
) -> None:
    """Check that your method keeps the rules of its tracks."""
    from millbench.benchmarks.conformance.rules import gives_valid_answers
    from millbench.benchmarks.runner.method_class import as_method, check_parameters
    from millbench.benchmarks.runner.method_specs import merged
    from millbench.benchmarks.runner.user_code import load_user_code, locate
    from millbench.methods.catalogue import METHODS

    parameters = merged(method, parameter_tables(param).values())
    if method in METHODS:
        raise InputError(f"{method}: is built in. Give your own class, as file.py:Class or module:Class.")
    name, code = locate(method)
    try:
        method_class = load_user_code(code, name)
        assert isinstance(method_class, type)
        check_parameters(as_method(method_class), parameters)
    except Exception as error:
        raise InputError(f"{method}: cannot be loaded: {type(error).__name__}: {error}") from None
    checks = millbench.checks_for(method_class, parameters)
    complain(f"Trying {len(checks)} rules on simulated coils. The first time after installing, the mill is compiled.")
    failed = set[tuple[str, str]]()
    for each in checks:
        if (each.track, gives_valid_answers.__name__) in failed:
            say(f"skipped {each}: it needs valid answers")
            continue
        try:
            each()
            say(f"ok      {each}")
        except Exception as error:
            failed.add((each.track, each.rule))
            crashed = not isinstance(error, AssertionError)
            say(f"FAILED  {each}: {f'{type(error).__name__}: ' if crashed else ''}{error}")
            if crashed:
                complain(traceback.format_exc(limit=-3, chain=False))
    raise typer.Exit(1 if failed else 0)
