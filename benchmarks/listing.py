"""What is built in, as plain values. Each function imports only what it lists."""

from typing import Any


def list_faults() -> list[dict[str, Any]]:
    from millbench.simulator.faults import fault_types

    return [
        {"name": fault.name, "family": fault.family, "site": fault.site, "description": fault.description}
        for fault in fault_types().values()
    ]


def list_methods() -> list[dict[str, Any]]:
    from millbench.methods.catalogue import METHODS, plugged_in

    ours = [{"name": e.name, "tracks": list(e.tracks), "description": e.description} for e in METHODS.values()]
    return ours + [{"name": name, "tracks": [], "description": f"Installed: {at}"} for name, at in plugged_in().items()]


def list_mills() -> list[dict[str, Any]]:
    from millbench.scenarios.mills import built_in_mills, load_mill

    return [
        {
            "name": mill.name,
            "stands": len(mill.stands),
            "description": mill.description,
            "products": list(mill.products),
        }
        for mill in map(load_mill, built_in_mills())
    ]


def list_suites() -> list[dict[str, Any]]:
    from millbench.scenarios.suite import built_in_suites, load_suite

    suites = map(load_suite, built_in_suites())
    return [{"name": suite.name, "mills": list(suite.mills), "description": suite.description} for suite in suites]
