"""A plant's exports as a data set: recordings, tables of coils and a ledger."""

import tempfile
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.records.channels import ENTRY_CHANNELS, EXIT_GAUGES, stand_of, unit_of
from millbench.records.data_set import COILS_FILE, IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE, SIGNALS_FILE, TRUTH_FOLDER
from millbench.records.errors import InputError, did_you_mean
from millbench.records.importing.coil_table import CoilTable
from millbench.records.importing.columns import check_units_agree, plan_columns_of_each
from millbench.records.importing.drafting import Draft, draft_mapping
from millbench.records.importing.facts import completed, recorded_facts, tabled_facts
from millbench.records.importing.files import Opener, find_tables, passed_over
from millbench.records.importing.labels import defective_labels, gather_ledger, ledger_rows, write_truth
from millbench.records.importing.mapping import Kind, LineFacts, Mapping, read_mapping
from millbench.records.importing.names import CHANNELS, TRUTHS, generic
from millbench.records.importing.reader import Reader
from millbench.records.importing.recording import Recording, SideRecording
from millbench.records.importing.report import ImportReport
from millbench.records.importing.signals import SignalImport
from millbench.records.line import Line, Stage
from millbench.records.writing import CoilWriter, staged_folder, write_line

DRAFT_FILE = "mapping.toml"

_Sources = dict[Kind, list[list[Reader]]]


class MappingNeededError(InputError):
    """A mapping has been drafted, and waits for the user's word."""


def import_exports(paths: Sequence[str | Path], out: str | Path, mapping: str | Path | None = None) -> ImportReport:
    """Writes the data set, whole or not at all, with its report beside it.

    Without a mapping, files whose columns all have millbench's names, or none like them, are imported as they are.
    For others, a draft is written to ``out`` and ``MappingNeededError`` is raised.
    """
    out, tables = Path(out), find_tables(paths)
    if any(Path(path).resolve() == out.resolve() for path in paths):
        raise InputError(f"{out}: holds the exports. Choose another folder for the data set.")
    if mapping is None:  # a draft says nothing of how a file is written, so each is opened just once
        tables = [(name, _opened_once(opener)) for name, opener in tables]
    rules = _unasked(tables, out) if mapping is None else read_mapping(Path(mapping))
    with staged_folder(out, "imported") as folder:
        with (folder / IMPORT_UNUSED_FILE).open("w", encoding="utf-8-sig", newline="") as unused:
            report = ImportReport(unused)
            report.files_not_read += [f"{path.name}: name it, if it is an export" for path in passed_over(paths)]
            _write(folder, rules, _sources(tables, rules, report), report)
        (folder / IMPORT_REPORT_FILE).write_text(report.text() + "\n", encoding="utf-8")
    return report


def write_draft(paths: Sequence[str | Path], out: str | Path) -> Path:
    """Drafts ``mapping.toml`` in this folder, and imports nothing."""
    path = _free_draft_path(Path(out))
    return _written(draft_mapping([opener(None) for _, opener in find_tables(paths)]), path)


def _opened_once(opener: Opener) -> Opener:
    opened = cache(opener)
    return lambda _: opened(None)


def _free_draft_path(out: Path) -> Path:
    if (path := out / DRAFT_FILE).exists():
        raise InputError(f"{path}: is there already. Use it with --map {path}, or delete it to have a new draft.")
    return path


def _written(draft: Draft, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(draft.text, encoding="utf-8")
    return path


def _unasked(tables: Sequence[tuple[str, Opener]], out: Path) -> Mapping:
    path = _free_draft_path(out)
    draft = draft_mapping([opener(None) for _, opener in tables])
    if draft.suggested or draft.units_lacking:
        lacking = f', give the {draft.units_lacking} units marked "?"' if draft.units_lacking else ""
        raise MappingNeededError(
            f"{_written(draft, path)}: is a draft of what the columns mean; nothing is imported yet. "
            f"Check its names{lacking}, and run again with --map {path}"
        )
    return Mapping.model_validate(tomllib.loads(draft.text))


def _sources(tables: Sequence[tuple[str, Opener]], rules: Mapping, report: ImportReport) -> _Sources:
    if strays := [name for name, _ in tables if not any(source.takes(name) for source in rules.source)]:
        if len(strays) == len(tables):
            raise InputError(f"{strays[0]}: fits the files of no source in the mapping. Add it to one.")
        for name in strays:
            report.files_not_read.append(f"{name}: fits the files of no source in the mapping")
    sources: _Sources = {"signals": [], "coils": [], "ledger": []}
    for source in rules.source:
        planned = plan_columns_of_each((opener(source) for name, opener in tables if source.takes(name)), source)
        if readers := [Reader(table, columns, source, report) for table, columns in planned]:
            sources[source.kind].append(readers)
        else:
            report.note(f"No file fits the mapping's source of {source.kind}, {', '.join(source.files)}.")
    if not sources["signals"] and not sources["coils"]:
        raise InputError(
            f"{tables[0][0]}: a ledger needs the coils that it speaks of. Import their files with it; or, if it lists "
            'every coil, set kind = "coils" in a mapping.'
        )
    for kind in ("signals", "coils"):
        check_units_agree((each.table, column) for own in sources[kind] for each in own for column in each.columns)
    return sources


def _write(folder: Path, rules: Mapping, sources: _Sources, report: ImportReport) -> None:
    tables = [CoilTable(readers, report) for readers in sources["coils"]]
    if sources["signals"]:
        main, *others = (Recording(each, tables[0].by_id if tables else {}, report) for each in sources["signals"])
        zoned = _zoned(sources)
        with tempfile.TemporaryDirectory(dir=folder) as spool, CoilWriter(folder / SIGNALS_FILE) as writer:
            sides = [SideRecording(each, main, Path(spool, str(number))) for number, each in enumerate(others)]
            signals = SignalImport(main, sides, tables, report)
            signals.write(writer)
        coils, channels = list(signals.coils.values()), signals.channels
        facts, periods_s = recorded_facts(coils, tables, report), [coil.period_s for coil in coils]
        period_s = float(f"{np.median(periods_s):.4g}")
        if max(periods_s) > 1.1 * min(periods_s):
            report.note(f"Sample periods differ from coil to coil: {min(periods_s):.4g} to {max(periods_s):.4g} s.")
        samples = (
            f", with {sum(coil.samples for coil in coils):,} samples of {len(channels)} channels at {period_s:g} s"
        )
    else:
        zoned, facts, channels, period_s, samples = _zoned(sources), tabled_facts(tables, report), [], 0.0, ""
    facts = completed(facts, rules.line.campaign_coils, zoned, report)

    labels = (facts.pop("label") if "label" in facts else pd.Series(None, facts.index, object)).set_axis(facts["coil"])
    labelled = next((table for table in tables if "label" in table.rows), None)
    meanings = defective_labels(labels, labelled.source.sound, labelled.name) if labelled else {}
    sound = [str(coil) for coil, label in labels.items() if meanings.get(label) is False]
    ledger = gather_ledger([ledger_rows(readers, report) for readers in sources["ledger"]], facts, sound, report)
    facts = facts.drop(columns=list(TRUTHS), errors="ignore")
    others_are_sound = any(source.others_are_sound for source in rules.source)
    defective = write_truth(folder / TRUTH_FOLDER, labels, meanings, ledger, others_are_sound)
    facts.to_parquet(folder / COILS_FILE, index=False)

    units = {each.name: each.unit for readers in sources["signals"] for each in readers[0].columns if not each.mapped}
    write_line(folder, _line(rules.line, channels, units, list(facts.columns), period_s))
    known = f" {defective.eq(True).sum():,} are known as defective and {defective.eq(False).sum():,} as sound."
    report.outcome = f"Imported {len(facts):,} coils{samples}.{known if defective.notna().any() else ''}"


def _zoned(sources: _Sources) -> bool:
    """Whether times are in UTC. They must all be, or all be local, or coils would be joined hours apart."""
    readers = {reader.zoned: reader for kind in sources.values() for source in kind for reader in source}
    if True in readers and False in readers:
        raise InputError(
            f"{readers[False].table.path}: its times have no offset from UTC, as those of {readers[True].table.name} "
            'have. Set its source\'s time_zone in the mapping, such as time_zone = "Asia/Shanghai".'
        )
    return True in readers


def _line(facts: LineFacts, channels: list[str], units: dict[str, str], columns: list[str], period_s: float) -> Line:
    """``units`` are those of the unmapped channels, as their files state them."""
    stands = {name: stand_of(name) or 0 for name in (*channels, *columns) if name not in units}
    stand_count = max(stands.values()) if facts.stand_count is None else facts.stand_count
    if beyond := [name for name, stand in stands.items() if stand > stand_count]:
        raise InputError(f"The mapping's stand_count is {stand_count}, but there is a column {beyond[0]}. Correct one.")
    if facts.quality_channel not in (*channels, LineFacts().quality_channel):
        raise InputError(
            f"The mapping's quality_channel is no channel. {did_you_mean(facts.quality_channel, channels)}"
        )

    def stage(name: str) -> str:
        if stands.get(name):
            return f"f{stands[name]}"
        return "entry" if name in ENTRY_CHANNELS else "exit" if name in ("fdt_c", *EXIT_GAUGES) else "other"

    usual = {name: place for place, name in enumerate(CHANNELS)}
    ordered = sorted(channels, key=lambda name: usual.get(generic(name), len(usual)))
    names = ("entry", *(f"f{stand}" for stand in range(1, stand_count + 1)), "exit", "other")
    stages = (Stage(name=name, channels=tuple(each for each in ordered if stage(each) == name)) for name in names)
    return Line(
        format=1,
        origin="imported",
        sample_period_s=period_s,
        units={name: units.get(name, unit_of(name)) for name in channels},
        stages=tuple(each for each in stages if each.channels),
        gauges=tuple(name for name in dict.fromkeys((*EXIT_GAUGES, facts.quality_channel)) if name in channels),
        stand_count=stand_count,
        **facts.model_dump(exclude={"stand_count", "campaign_coils"}),
    )
