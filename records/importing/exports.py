"""A plant's exports as a data set: recordings, tables of coils and a ledger."""

import tempfile
import tomllib
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.data_set import COILS_FILE, IMPORT_REPORT_FILE, IMPORT_UNUSED_FILE, SIGNALS_FILE, TRUTH_FOLDER
from millbench.records.errors import InputError
from millbench.records.importing.coil_table import CoilTable
from millbench.records.importing.columns import check_units_agree, plan_columns_of_each
from millbench.records.importing.drafting import Draft, draft_mapping
from millbench.records.importing.facts import completed, recorded_facts, tabled_facts
from millbench.records.importing.files import Found, find_tables, opened, passed_over
from millbench.records.importing.imported_line import imported_line
from millbench.records.importing.labels import sample_faults, write_labels
from millbench.records.importing.layout import NoDataError
from millbench.records.importing.long_form import long_readers
from millbench.records.importing.mapping import Kind, Mapping, SourceMapping, read_mapping
from millbench.records.importing.names import TRUTHS
from millbench.records.importing.reader import Reader
from millbench.records.importing.recording import Recording
from millbench.records.importing.report import ImportReport
from millbench.records.importing.signals import SignalImport
from millbench.records.importing.spool import Spool
from millbench.records.importing.stations import SideSource
from millbench.records.importing.suspects import CODES, COUNTER, withheld_note
from millbench.records.importing.table import ExportTable
from millbench.records.writing import CoilWriter, drop_columns, staged_folder, write_line

DRAFT_FILE = "mapping.toml"

_Sources = dict[Kind, list[list[Reader]]]


class MappingNeededError(InputError):
    """A mapping has been drafted, and waits for the user's word."""


def import_exports(
    paths: Sequence[str | Path], out: str | Path, mapping: str | Path | Mapping | None = None
) -> ImportReport:
    """Writes the data set, whole or not at all, with its report beside it.

    Without a mapping, files whose columns leave no doubt are imported as they are.
    For others, a draft is written to ``out`` and ``MappingNeededError`` is raised.
    """
    out, tables = Path(out), find_tables(paths)
    if any(Path(path).resolve() == out.resolve() for path in paths):
        raise InputError(f"{out}: holds the exports. Choose another folder for the data set.")
    if mapping is None:
        _free_draft_path(out)
        # A draft says nothing of how a file is written, so each is opened just once.
        tables = [_kept_open(found, table) for found, table in zip(tables, opened(tables), strict=True)]
        mapping = _unasked(tables, out)
    rules = mapping if isinstance(mapping, Mapping) else read_mapping(Path(mapping))
    with staged_folder(out, "imported") as folder:
        with (
            (folder / IMPORT_UNUSED_FILE).open("w", encoding="utf-8-sig", newline="") as unused,
            tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as waiting,
        ):
            spool = Spool(Path(waiting))
            report = ImportReport(unused)
            report.files_not_read += [f"{path.name}: name it, if it is an export" for path in passed_over(paths)]
            _write(folder, rules, _sources(tables, rules, spool, report), spool, report)
            report.close()
        (folder / IMPORT_REPORT_FILE).write_text(report.text() + "\n", encoding="utf-8")
    return report


def write_draft(paths: Sequence[str | Path], out: str | Path) -> Path:
    """Drafts ``mapping.toml`` in this folder, and imports nothing."""
    path = _free_draft_path(Path(out))
    return _written(draft_mapping(list(opened(find_tables(paths)))), path)


def _kept_open(found: Found, table: ExportTable) -> Found:
    return found._replace(open=lambda *_: table)


def _free_draft_path(out: Path) -> Path:
    if (path := out / DRAFT_FILE).exists():
        raise InputError(f"{path}: is there already. Use it with --map {path}, or delete it to have a new draft.")
    return path


def _written(draft: Draft, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(draft.text, encoding="utf-8")
    return path


def _unasked(tables: Sequence[Found], out: Path) -> Mapping:
    path = _free_draft_path(out)
    draft = draft_mapping(list(opened(tables)))
    if draft.doubts or draft.units_lacking:
        lacking = f', give the {draft.units_lacking} units marked "?"' if draft.units_lacking else ""
        asked = ', answer each other "?"' * draft.asks
        raise MappingNeededError(
            " ".join(
                [
                    f"{_written(draft, path)}: is a draft of what the columns mean; nothing is imported yet.",
                    *draft.findings,
                ]
            )
            + f" Check its names{lacking}{asked}, and run again with --map {path}"
        )
    return Mapping.model_validate(tomllib.loads(draft.text))


def _sources(tables: Sequence[Found], rules: Mapping, spool: Spool, report: ImportReport) -> _Sources:
    taken = [[found for found in tables if source.takes(found.path)] for source in rules.source]
    names = {found.name for own in taken for found in own}
    if strays := [found.name for found in tables if found.name not in names]:
        if len(strays) == len(tables):
            raise InputError(f"{strays[0]}: fits the files of no source in the mapping. Add it to one.")
        for name in strays:
            report.files_not_read.append(f"{name}: fits the files of no source in the mapping")
    sources: _Sources = {"signals": [], "coils": [], "ledger": []}
    for source, own in zip(rules.source, taken, strict=True):
        with_data = _with_data(own, source, report)
        plans = plan_columns_of_each(list(with_data.values()), source)
        if readers := [
            Reader(table, plan, source, report, source.coil_in(found.path))
            for (found, table), plan in zip(with_data.items(), plans, strict=True)
        ]:
            sources[source.kind].append(long_readers(readers, spool, report) if source.is_long else readers)
        else:
            report.note(f"No file fits the mapping's source of {source.kind}, {', '.join(source.files)}.")
    if not sources["signals"] and not sources["coils"]:
        raise InputError(
            f"{tables[0].name}: a ledger needs the coils that it speaks of. Import their files with it; or, if it "
            'lists every coil, set kind = "coils" in a mapping.'
        )
    for kind in ("signals", "coils"):
        planned_once = {each.plan: each.table for own in sources[kind] for each in reversed(own)}
        check_units_agree((table, column) for plan, table in reversed(planned_once.items()) for column in plan.columns)
    return sources


def _with_data(tables: Sequence[Found], source: SourceMapping, report: ImportReport) -> dict[Found, ExportTable]:
    """A station that was off may still write its file for a coil."""
    kept, table = {}, None
    for found in tables:
        try:
            kept[found] = table = found.open(source, table)
        except NoDataError:
            if source.coil_in(found.path) is None:
                raise
            report.files_not_read.append(f"{found.name}: has no rows of data")
    return kept


def _write(folder: Path, rules: Mapping, sources: _Sources, spool: Spool, report: ImportReport) -> None:
    tables = [CoilTable(readers, report) for readers in sources["coils"]]
    timed, units, campaign_coils = {}, {}, rules.line.campaign_coils
    if sources["signals"]:
        recordings = [Recording(each, tables[0].by_id if tables else {}, report) for each in sources["signals"]]
        main = _cutting(recordings, any(len(table.timed) for table in tables))
        _zoned(sources)
        with CoilWriter(folder / SIGNALS_FILE) as writer:
            sides = [SideSource(each, main, spool) for each in recordings if each is not main]
            signals = SignalImport(main, sides, tables, report, rules.line.sample_period_s)
            signals.write(writer)
        coils, channels = list(signals.coils.values()), _inputs(signals, folder / SIGNALS_FILE, report)
        units = {name: unit for name, unit in signals.units.items() if unit is not None}
        if labelling := next((each for each in recordings if each.readers[0].has("label")), None):
            timed = sample_faults({coil.facts["coil"]: coil.labels for coil in coils}, labelling.source, labelling.name)
            if not main.forces and "campaign_coils" not in rules.line.model_fields_set:
                campaign_coils = 1  # a rig's runs are set up one by one
        facts, periods_s = recorded_facts(coils, tables, report), [coil.period_s for coil in coils]
        period_s = float(f"{np.median(periods_s):.4g}")
        if max(periods_s) > 1.1 * min(periods_s):
            report.note(f"Sample periods differ from coil to coil: {min(periods_s):.4g} to {max(periods_s):.4g} s.")
        samples = (
            f", with {sum(coil.samples for coil in coils):,} samples of {len(channels)} channels at {period_s:g} s"
        )
    else:
        facts, channels, period_s, samples = tabled_facts(tables, report), [], 0.0, ""
    facts = completed(facts, campaign_coils, _plant_zone(rules, sources) if _zoned(sources) else None, report)
    others_are_sound = any(source.others_are_sound for source in rules.source)
    defective = write_labels(folder / TRUTH_FOLDER, facts, tables, sources["ledger"], timed, others_are_sound, report)
    facts = facts.drop(columns=list(TRUTHS), errors="ignore")
    facts.to_parquet(folder / COILS_FILE, index=False)
    write_line(folder, imported_line(rules.line, channels, units, list(facts.columns), period_s))
    known = f" {defective.eq(True).sum():,} are known as defective and {defective.eq(False).sum():,} as sound."
    report.outcome = f"Imported {len(facts):,} coils{samples}.{known if defective.notna().any() else ''}"


def _cutting(recordings: Sequence[Recording], has_timed_table: bool) -> Recording:
    """The first source if it has a way of its own to tell coils apart, or else the one with the earliest stand."""
    first = recordings[0]
    has_own_way = first.has_ids or has_timed_table or len(first.readers) > 1
    is_station = first.forces or first.is_named_by_coil or first.columns.keys() & set(ENTRY_CHANNELS)
    if first.source.cut or (has_own_way and not is_station):
        return first
    return min(recordings, key=lambda each: each.forces[0] if each.forces else "none")


def _inputs(signals: SignalImport, path: Path, report: ImportReport) -> list[str]:
    """The channels. Whether a column may be the answer shows only once every coil has been written.

    A row number stays in the file, where it helps to find a sample's row, but is no channel.
    """
    reasons = {name: reason for name, suspect in signals.suspects.items() if (reason := suspect.reason)}
    for name, reason in reasons.items():
        report.note(withheld_note(name, reason, sorted(signals.suspects[name].values)))
    if dropped := [name for name, reason in reasons.items() if reason != COUNTER]:
        drop_columns(path, dropped)
    readers = [each for own in (signals.main, *(side.recording for side in signals.sides)) for each in own.readers]
    for name, reader in product((name for name in dropped if reasons[name] == CODES), readers):
        reader.leave_out(name, CODES)
    if not (channels := [name for name in signals.units if name not in reasons]):
        raise InputError("\n".join([f"{signals.main.name}: has no channel of measurements.", *report.notes]))
    return channels


def _plant_zone(rules: Mapping, sources: _Sources) -> str:
    """The mapping's, or else the first that a file states. A historian may keep UTC where the plant does not."""
    stated = (reader.zone for kind in sources.values() for source in kind for reader in source)
    zones = [*(source.time_zone for source in rules.source), *stated]
    return next((zone for zone in zones if zone not in (None, "UTC", "+00:00")), None) or "UTC"


def _zoned(sources: _Sources) -> bool:
    """Whether times are in UTC. They must all be, or all be local, or coils would be joined hours apart."""
    readers = {reader.zoned: reader for kind in sources.values() for source in kind for reader in source}
    if True in readers and False in readers:
        raise InputError(
            f"{readers[False].table.path}: its times have no offset from UTC, as those of {readers[True].table.name} "
            'have. Set its source\'s time_zone in the mapping, such as time_zone = "Asia/Shanghai".'
        )
    return True in readers
