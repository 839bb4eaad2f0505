"""The JSON types that the page and the core exchange. docs/http.md is the reference.

`scripts/protocol_types.py` generates `js/src/protocol-types.ts` from this module, including the comments
on classes and fields. In a request, null is equivalent to an absent field.
"""

from typing import Any, Literal, NotRequired, TypedDict

from msgspec import Struct, field

type Level = Literal["newcomer", "student", "expert"]
type FactRole = Literal["cause", "mistake", "meaning", "origin", "context"]


class SerializedOutput(TypedDict, extra_items=Any):  # type: ignore[call-arg]
    """An nbformat output. An image has its MIME key but no data."""

    output_type: str
    clipped: NotRequired[int]  # The number of characters that the page removed from the middle.


class SerializedExecution(TypedDict):
    order: int  # Larger is later.
    source: NotRequired[str]  # The executed source; present only if the cell was edited afterwards.


class SerializedCell(TypedDict):
    """An nbformat cell, with its latest execution in the current kernel."""

    id: str
    cell_type: str
    source: str
    execution_count: NotRequired[int | None]
    outputs: NotRequired[list[SerializedOutput]]
    run: NotRequired[SerializedExecution]


class Focus(Struct, frozen=True):
    """The location of a selection; for a question about the notebook, the active cell."""

    cell: int  # The 1-based cell number.
    output: int | None = None  # The 0-based output index; absent for the cell's source.
    whole: bool | None = None  # The entire source or output is selected, and `text` may be empty.
    across: bool | None = None  # The selection ends in another cell.
    before: str | None = None  # Up to 200 characters before the selection, to identify the occurrence.
    row: str | None = None
    column: str | None = None


class KernelInfo(Struct, frozen=True, rename="camel"):
    name: str | None = None
    language: str | None = None
    status: str | None = None
    all_runs_seen: bool | None = None  # A cell without `run` has not been executed in this kernel.


class RequestContext(Struct, frozen=True, rename="camel"):
    """What a host collects for a question."""

    text: str | None = None
    context: str | None = None  # The surrounding text, including the selection, when there are no cells.
    path: str | None = None
    console: bool | None = None  # `path` is a console's, whose root is its working directory.
    origin: str | None = None  # For a console attached to a notebook's kernel: that notebook's path.
    cells: list[Any] | None = None
    focus: Focus | None = None
    image: str | None = None  # A PNG or JPEG data URL, already scaled down.
    kernel: KernelInfo | None = None
    live: dict[str, Any] | None = None  # The kernel's runtime values, forwarded unparsed.
    no_live: str | None = None  # The reason why `live` is absent.
    confined: bool | None = None  # Use only this body: no files, tools or library docs.
    session: str | None = None  # The id of the DSH conversation.
    in_message: bool | None = None  # The selection is within one message of the conversation.


class AskBody(RequestContext, frozen=True):
    action: Any = None
    context_id: str | None = None  # From `look`; replaces `cells`, `live` and `context`. 410 if expired.
    question: str | None = None
    history: list[Any] | None = None  # Earlier messages, oldest first. The first may be an answer.
    locale: str | None = None  # The page's language; the `language` setting overrides it.
    language: str | None = None  # This and the next three fields override the settings of the same name.
    translate_to: str | None = field(default=None, name="translate_to")
    level: Level | Literal[""] | None = None
    read_data_rows: bool | None = field(default=None, name="read_data_rows")
    quick: bool | None = None  # Do not wait for library docs.
    retry: bool | None = None  # Bypass the answer cache.
    keep: bool | None = None  # Retain the answer if the client disconnects.
    keep_id: str | None = field(default=None, name="keep_id")  # Lets the client resume before `meta`.
    details: bool | None = None  # Include `sent` and `progress` events.


class MergeBody(Struct, frozen=True):
    answer: str | None = None
    quote: str | None = None
    action: str | None = None
    source: str | None = None  # of the cell that the answer is about


class FactLocation(TypedDict, total=False):
    """A 1-based cell number or a path relative to the root, with a 1-based line number."""

    cell: int
    path: str
    line: int


class Fix(TypedDict):
    """The entire corrected source of a cell."""

    cell: int
    source: str


class Fact(TypedDict):
    kind: str
    text: str  # Plain text, with code in backticks and locations as `cell N` or `path:line`.
    code: NotRequired[str]
    role: FactRole
    rule: str
    locations: list[FactLocation]
    fix: NotRequired[Fix]
    diagram: NotRequired[str]  # Mermaid source.
    folded: bool  # Whether the card collapses it by default.


class CheckResult(TypedDict):
    """The response of `check`, whose body has `path` or `cells`."""

    findings: list[Fact]


class CitationTargets(TypedDict):
    """The locations that a model received, which may be cited as links."""

    cells: dict[str, str]  # Cell ids by cell number. An id is empty in old notebooks.
    files: dict[str, list[tuple[int, int]]]  # Line ranges by path; for a notebook, cell ranges.


class AnalysisResult(TypedDict):
    """The response of `look`."""

    facts: list[Fact]
    pending: bool  # `quick` skipped library docs that are not loaded yet.
    places: CitationTargets
    wantsLive: bool  # Runtime values would improve the facts.
    contextId: NotRequired[str]  # Identifies the cached upload; see `AskBody.contextId`.


class SentToolCall(TypedDict):
    name: str
    arguments: str


class SentMessage(TypedDict):
    role: str
    text: str
    images: NotRequired[int]
    calls: NotRequired[list[SentToolCall]]


class SentRequest(TypedDict):
    """One request as it was sent to a model. Secrets appear as `[MASKED]`."""

    system: str
    messages: list[SentMessage]
    tools: list[str]


class SnapshotModel(TypedDict):
    provider: str
    name: str
    window: int | None


class CellCounts(TypedDict):
    code: int
    markdown: int
    raw: int


class OmittedCounts(TypedDict):
    cells: int
    clipped: int
    images: int


class SnapshotDetail(TypedDict):
    label: str
    value: str


class Snapshot(TypedDict):
    """The response of `snapshot`, whose body is that of `ask`. It calls no model."""

    model: SnapshotModel | None  # Null when no model is chosen.
    cells: CellCounts
    errors: int
    edited: int
    outOfOrder: int
    isHistoryComplete: bool  # False when the execution order is unknown, such as after a reload.
    chars: int
    budget: int
    omitted: OmittedCounts
    masked: int
    diagram: NotRequired[str]  # The notebook map, as Mermaid source.
    details: NotRequired[list[SnapshotDetail]]  # For a DSH conversation: rows that replace the counts.
    sent: NotRequired[SentRequest]  # Present when the body has `details: true`.


class Meta(TypedDict):
    provider: str
    model: str
    cached: bool
    tools: bool
    prompt: str
    builtin: bool
    small: bool
    id: NotRequired[str]  # For `keep: true`.
    target: NotRequired[str]  # For `translate`: the target language.


class TextDelta(TypedDict):
    text: str


class Trace(TypedDict):
    tool: str
    target: str
    ok: bool
    ms: int
    reason: NotRequired[str]  # A code; `DATA_ROWS` means that `read_data_rows` would allow more.
    detail: NotRequired[str]  # The reason as text; also present when a read partly succeeded.


class Notice(TypedDict):
    text: str
    code: str
    block: NotRequired[int]  # For `code-check`: the 0-based index among the answer's fenced blocks.


class Sent(TypedDict):
    request: SentRequest
    places: CitationTargets


class Progress(TypedDict):
    text: str
    fraction: float | None


class Usage(TypedDict):
    input: int
    output: int
    cached: int


class Done(TypedDict):
    cached: bool
    model: str
    ms: int
    usage: Usage


class StreamError(TypedDict):
    message: str
    status: NotRequired[int]  # The HTTP status that the error has before the stream starts.


# The data type of each event. `trace` and `reset` withdraw the text before them.
EVENT_TYPES: frozendict[str, type | None] = frozendict(
    meta=Meta,
    text=TextDelta,
    trace=Trace,
    reset=None,
    notice=Notice,
    sent=Sent,
    progress=Progress,
    done=Done,
    error=StreamError,
)
