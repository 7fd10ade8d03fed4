"""``millbench check``."""

import traceback
from typing import Annotated

import typer

from millbench.cli.options import Parameters, parameter_tables
from millbench.cli.output import complain, say
from millbench.records.errors import InputError


def check(
    method: Annotated[str, typer.Argument(help="module:Class, file.py:Class or an installed method's name.")],
    param: Parameters = None,
) -> None:
    """Check that your method keeps the rules of its tracks."""
    from millbench.benchmarks.conformance import checks_for
    from millbench.benchmarks.runner.method_class import as_method, check_parameters
    from millbench.benchmarks.runner.own_code import class_in, import_own, locate
    from millbench.methods.catalogue import METHODS

    parameters = {key: value for table in parameter_tables(param).values() for key, value in table.items()}
    if method in METHODS:
        raise InputError(f"{method}: is built in. Give your own class, as file.py:Class or module:Class.")
    name, own = locate(method)
    try:
        method_class = class_in(import_own(own), name)
        check_parameters(as_method(method_class), parameters)
    except Exception as error:
        raise InputError(f"{method}: cannot be loaded: {type(error).__name__}: {error}") from None
    failed = False
    for each in checks_for(method_class, parameters):
        try:
            each()
            say(f"ok      {each}")
        except Exception as error:
            failed = True
            say(f"FAILED  {each}: {error}")
            if not isinstance(error, AssertionError):
                complain(traceback.format_exc(limit=-3))
    raise typer.Exit(1 if failed else 0)
