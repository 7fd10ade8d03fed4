"""From a scenario or a study to a labelled data set."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.mills import load_mill
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.assembling import Progress, write_data_set
from millbench.scenarios.recording.campaign_job import CampaignJob, Recording, rollable
from millbench.scenarios.scenario import Scenario, load_scenario
from millbench.scenarios.study import Study
from millbench.simulator.faults import Fault
from millbench.simulator.labelling.twins import MOST_FAULTS_AT_ONCE
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.spec import MillSpec


def simulate(
    scenario: Scenario | str | Path,
    out: str | Path,
    seed: int = 0,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> DataSet:
    """Roll a scenario, or the scenario file at this path, into the folder ``out``.

    Each campaign is one task for ``executor``, and the result does not depend on it. Bad input raises ``InputError``
    and writes nothing. The same seed gives the same slabs and the same noise, whatever the faults.
    """
    source = "the scenario" if isinstance(scenario, Scenario) else str(scenario)
    folder = Path() if isinstance(scenario, Scenario) else Path(scenario).parent
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    try:
        mill = prepared(load_mill(scenario.mill, relative_to=folder))
        named = [scenario.product] if scenario.product is not None else scenario.products or list(mill.spec.products)
        products = rollable(mill, named)
        recording = Recording(
            mill.spec,
            products,
            scenario.sample_period_s,
            scenario.keep_twins,
            scenario.recording,
            scenario.profile_gauge,
        )
        jobs = [_scenario_job(scenario, mill, seed, index) for index in range(scenario.campaigns)]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return write_data_set(recording, jobs, out, seed, executor, on_progress)


def simulate_study(
    study: Study,
    mill: MillSpec,
    out: str | Path,
    seed: int = 0,
    executor: Executor | None = None,
    on_progress: Progress | None = None,
) -> DataSet:
    """Roll a study on one mill into the folder ``out``. Each coil's role is in the truth."""
    recording = Recording.of_study(study, mill)
    rng = np.random.default_rng(stream_key(seed, mill.name, "faults"))
    cases, jobs = study.cases(rng), []
    for role, campaign_count in study.campaigns_by_role.items():
        for index in range(campaign_count):
            job = CampaignJob(stream_key(seed, mill.name, role, index), index, role, [{}] * study.coils_per_campaign)
            if role == "test":
                job = job.with_scattered_faults(recording, cases, rng, study.independent_labels)
            jobs.append(job)
    return write_data_set(recording, jobs, out, seed, executor, on_progress)


def _scenario_job(scenario: Scenario, mill: Mill, seed: int, index: int) -> CampaignJob:
    key = stream_key(seed, index)
    faults: list[dict[int, Fault]] = [{} for _ in range(scenario.coils)]
    for label, fault in enumerate(scenario.faults):
        fault.stand_on(mill.stand_count)
        if fault.severity > 0.0 and index + 1 in (fault.campaigns or (index + 1,)):
            for number, on_coil in fault.on_coils(scenario.coils, fault.noise_key(key)):
                faults[number - 1][label] = on_coil
                if len(faults[number - 1]) > MOST_FAULTS_AT_ONCE:
                    raise InputError(f"coil {number} has more than {MOST_FAULTS_AT_ONCE} faults at once. Spread them.")
    return CampaignJob(key, index, None, faults)
