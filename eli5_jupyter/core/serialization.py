"""Convert the core's objects to the JSON types of `protocol`."""

from collections import Counter

from ..masking.masker import MASK, Masker
from ..models.interface import Message, Model, Prompt
from ..prompts.builder import BuiltPrompt
from ..prompts.citations import CitationTargets
from ..prompts.languages import get_catalogue_language
from . import protocol
from .question_context import QuestionContext
lazy from ..analysis import Fact, Location


def serialize_fact(fact: Fact, language_name: str, include_data: bool, masker: Masker) -> protocol.Fact:
    """Return `fact` for display. Only its fix is unmasked, because the page inserts that as a cell."""
    result = protocol.Fact(
        kind=fact.kind,
        text=masker(fact.render(get_catalogue_language(language_name), include_data)),
        role=fact.role,
        rule=fact.rule,
        locations=[_serialize_location(location) for location in fact.locations],
        folded=fact.is_folded,
    )
    if fact.code:
        result["code"] = masker(fact.code)
    if fact.fix:
        result["fix"] = {"cell": fact.fix.cell, "source": fact.fix.source}
    if fact.diagram:
        result["diagram"] = masker(fact.diagram)
    return result


def _serialize_location(location: Location) -> protocol.FactLocation:
    result = protocol.FactLocation()
    if location.cell:
        result["cell"] = location.cell
    if location.path:
        result["path"] = location.path
    if location.line:
        result["line"] = location.line
    return result


def serialize_citation_targets(targets: CitationTargets) -> protocol.CitationTargets:
    return {
        "cells": {str(number): cell_id for number, cell_id in targets.cell_ids.items()},
        "files": {path: list(ranges) for path, ranges in targets.line_ranges.items()},
    }


def serialize_prompt(prompt: Prompt) -> protocol.SentRequest:
    return {
        "system": prompt.system,
        "messages": [_serialize_message(message) for message in prompt.messages],
        "tools": [tool.name for tool in prompt.tools],
    }


def _serialize_message(message: Message) -> protocol.SentMessage:
    result = protocol.SentMessage(role=message.role, text=message.text)
    if message.images:
        result["images"] = len(message.images)
    if message.calls:
        result["calls"] = [{"name": call.name, "arguments": call.arguments} for call in message.calls]
    return result


def serialize_snapshot(
    context: QuestionContext, built: BuiltPrompt, model: Model | None
) -> protocol.Snapshot:
    """Return the data of the context card. It runs analysis, so call it in a worker thread."""
    snapshot, analysis, cells = built.draft.snapshot, context.analysis, context.selection.cells
    assert snapshot
    cell_counts = Counter(cell.kind for cell in cells)
    edited_count, out_of_order_count = analysis.count_stale_cells()
    result = protocol.Snapshot(
        model=None,
        cells={"code": cell_counts["code"], "markdown": cell_counts["markdown"], "raw": cell_counts["raw"]},
        errors=sum(cell.error is not None for cell in cells),
        edited=edited_count,
        outOfOrder=out_of_order_count,
        isHistoryComplete=analysis.is_history_complete,
        chars=len(snapshot.text),
        budget=built.draft.snapshot_budget,
        omitted={
            "cells": snapshot.omitted_count,
            "clipped": snapshot.truncated_count,
            "images": sum(output.is_image for cell in cells for output in cell.outputs),
        },
        masked=snapshot.text.count(MASK),
    )
    if model:
        result["model"] = {"provider": model.provider, "name": model.name, "window": built.context_window}
    if diagram := analysis.get_notebook_map():
        result["diagram"] = context.masker(diagram)
    if snapshot.details:
        result["details"] = [{"label": label, "value": value} for label, value in snapshot.details]
    if context.request.include_details:
        result["sent"] = serialize_prompt(built.prompt)
    return result
