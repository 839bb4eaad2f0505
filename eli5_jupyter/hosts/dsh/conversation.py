"""Serialize a conversation with an agent within a character budget."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...masking.masker import Masker
from ...notebook.selection import Selection
from ...notebook.truncation import truncate_log, truncate_middle
from ...prompts.snapshot import Snapshot

type Kind = Literal["user", "assistant", "tool", "context", "summary"]

# Tool results are truncated to each of these lengths in turn before any message is omitted.
_RESULT_CHAR_LIMITS = (4000, 1000, 250)
_HEADING_CHARS = 60  # reserved for one heading or omission marker
_STATE_FRACTION, _SYSTEM_PROMPT_FRACTION, _MESSAGE_FRACTION = 0.05, 0.2, 0.25
_MAX_GOAL_CHARS = 120
_HEADINGS = {
    "user": "The reader",
    "assistant": "The agent",
    "context": "Context given to the agent",
    "summary": "Summary of earlier messages",
}

# The English and Chinese template of each row of the context card, as `label: value`.
_CARD_ROWS = {
    "running": ("Agent: working", "智能体: 工作中"),
    "idle": ("Agent: idle", "智能体: 空闲"),
    "stored": ("Agent: not loaded; read from storage", "智能体: 未加载，读自存储"),
    "route": ("Route: {route}", "路由: {route}"),
    "messages": (
        "Messages: {user} yours, {assistant} the agent's, {context} added by DSH",
        "消息: 你 {user} 条，智能体 {assistant} 条，DSH 附加 {context} 条",
    ),
    "system": ("System prompt: {system:,} characters", "系统提示词: {system:,} 个字符"),
    "tools": ("Tool results: {tool}, {failed} failed", "工具结果: {tool} 个，{failed} 个失败"),
    "todos": ("To-dos: {done} of {todos} done", "待办: 已完成 {done} / {todos}"),
    "goal": ("Goal: {goal}", "目标: {goal}"),
    "tokens": (
        "Tokens: {input:,} in ({cached:,} cached), {output:,} out",
        "Token: 输入 {input:,}（缓存 {cached:,}），输出 {output:,}",
    ),
    "compactions": ("Compactions: {compactions}", "压缩: {compactions} 次"),
    "omitted": (
        "Left out: {omitted} older, {clipped} clipped, {unfinished} unfinished",
        "省略: 较早的 {omitted} 条，截短 {clipped} 处，未完成的 {unfinished} 步",
    ),
}


@dataclass(frozen=True)
class Entry:
    """A message, or one tool call with its result as `text`."""

    kind: Kind
    text: str
    call: str = ""  # the tool's name and arguments
    is_error: bool = False


@dataclass(frozen=True)
class Todo:
    text: str
    status: str


@dataclass(frozen=True)
class Conversation:
    """Excludes reasoning, and any step with a tool call that has no result yet."""

    entries: Sequence[Entry] = ()
    system_prompt: str = ""
    agent_status: Literal["running", "idle", "stored"] = "idle"
    endpoint: str = ""
    unfinished_step_count: int = 0
    todos: Sequence[Todo] = ()
    goal: str = ""
    input_tokens: int = 0  # includes `cached_tokens`
    cached_tokens: int = 0
    output_tokens: int = 0
    compaction_count: int = 0


@dataclass(frozen=True)
class _CharLimits:
    message: int
    result: int

    def get_limit(self, entry: Entry) -> int:
        return self.result if entry.kind in ("tool", "context") else self.message

    def estimate_chars(self, entry: Entry) -> int:
        return (
            min(len(entry.text), self.get_limit(entry)) + min(len(entry.call), self.result) + _HEADING_CHARS
        )

    def count_truncations(self, entry: Entry) -> int:
        return (len(entry.text) > self.get_limit(entry)) + (len(entry.call) > self.result)


def build_conversation_snapshot(
    conversation: Conversation,
    in_chinese: bool,
    selection: Selection,
    question: str,
    budget: int,
    masker: Masker,
) -> Snapshot:
    """Return `conversation` in `budget` characters. With two arguments bound, this is a `SnapshotBuilder`."""
    entries = conversation.entries
    masker.learn("\n".join(f"{entry.call}\n{entry.text}" for entry in entries))
    max_system_chars = int(budget * _SYSTEM_PROMPT_FRACTION)
    lines = (
        [f"## System prompt\n{truncate_middle(conversation.system_prompt, max_system_chars, masker)}"]
        if conversation.system_prompt
        else []
    )
    remaining_chars = int(budget * (1 - _STATE_FRACTION)) - sum(map(len, lines)) - _HEADING_CHARS
    for result_limit in _RESULT_CHAR_LIMITS:
        limits = _CharLimits(int(budget * _MESSAGE_FRACTION), min(result_limit, budget // 10))
        indexes = _select_entries(entries, limits, remaining_chars)
        if len(indexes) == len(entries):
            break

    for previous_index, index in zip([-1, *indexes], indexes, strict=False):
        if index - previous_index > 1:
            lines.append(f"[… {index - previous_index - 1} older messages left out …]")
        lines.append(_format_entry(entries[index], limits, masker))
    omitted_count = len(entries) - len(indexes)
    truncated_count = sum(limits.count_truncations(entries[index]) for index in indexes) + (
        len(conversation.system_prompt) > max_system_chars
    )
    state = truncate_middle(_format_state(conversation), max(200, int(budget * _STATE_FRACTION)), masker)
    return Snapshot(
        text="\n".join(lines) or "(The conversation is empty.)",
        state=state,
        omitted_count=omitted_count,
        truncated_count=truncated_count,
        details=_build_card_rows(conversation, omitted_count, truncated_count, in_chinese, masker),
    )


def _select_entries(entries: Sequence[Entry], limits: _CharLimits, remaining_chars: int) -> list[int]:
    """Return the indexes of the newest entry, the first user message if it fits, and the next newest."""
    newest_first = range(len(entries) - 1, -1, -1)
    first_message = [index for index, entry in enumerate(entries) if entry.kind in ("user", "summary")][:1]
    indexes = []
    for index in dict.fromkeys([*newest_first[:1], *first_message, *newest_first]):
        if (char_count := limits.estimate_chars(entries[index])) <= remaining_chars:
            indexes.append(index)
            remaining_chars -= char_count
        elif index not in first_message:
            break
    return sorted(indexes)


def _format_entry(entry: Entry, limits: _CharLimits, masker: Masker) -> str:
    if entry.kind != "tool":
        return f"## {_HEADINGS[entry.kind]}\n{truncate_middle(entry.text, limits.get_limit(entry), masker)}"
    outcome = "Error" if entry.is_error else "Result"
    call, result = (
        truncate_middle(entry.call, limits.result, masker),
        truncate_log(entry.text, limits.result, masker),
    )
    return f"## Tool call\n{call}\n## {outcome}\n{result}"


def _format_state(conversation: Conversation) -> str:
    lines = [
        "The agent is still working." if conversation.agent_status == "running" else "The agent is idle."
    ]
    if conversation.unfinished_step_count:
        lines.append("A step whose tools have not answered is left out.")
    if conversation.goal:
        lines.append(f"Its goal: {conversation.goal}")
    return "\n".join([*lines, *(f"To-do ({todo.status}): {todo.text}" for todo in conversation.todos)])


def _build_card_rows(
    conversation: Conversation, omitted_count: int, truncated_count: int, in_chinese: bool, masker: Masker
) -> list[tuple[str, str]]:
    kind_counts, goal = Counter(entry.kind for entry in conversation.entries), masker(conversation.goal)
    values = {
        "route": conversation.endpoint,
        "user": kind_counts["user"],
        "assistant": kind_counts["assistant"],
        "context": kind_counts["context"] + kind_counts["summary"],
        "system": len(conversation.system_prompt),
        "tool": kind_counts["tool"],
        "failed": sum(entry.is_error for entry in conversation.entries),
        "todos": len(conversation.todos),
        "done": sum(todo.status == "completed" for todo in conversation.todos),
        "goal": goal[:_MAX_GOAL_CHARS] + "…" * (len(goal) > _MAX_GOAL_CHARS),
        "input": conversation.input_tokens,
        "cached": conversation.cached_tokens,
        "output": conversation.output_tokens,
        "compactions": conversation.compaction_count,
        "omitted": omitted_count,
        "clipped": truncated_count,
        "unfinished": conversation.unfinished_step_count,
    }
    row_visibility = {
        **dict.fromkeys([conversation.agent_status, "route", "messages", "system", "tools"], True),
        "todos": bool(conversation.todos),
        "goal": bool(goal),
        "tokens": True,
        "compactions": True,
        "omitted": bool(omitted_count or truncated_count or conversation.unfinished_step_count),
    }
    lines = [
        _CARD_ROWS[name][in_chinese].partition(": ")
        for name, is_visible in row_visibility.items()
        if is_visible
    ]
    return [(label, value.format(**values)) for label, _, value in lines]
