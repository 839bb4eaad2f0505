"""The instructions of the compact profile. A small model tends to answer in the instruction's language."""

from ..models.interface import Message, Prompt
from .grammars import SINGLE_LINE_GRAMMAR, build_sentence_grammar, build_summary_grammar

TRANSLATION_SYSTEM_PROMPT = (
    "You are a professional translator of programming and statistics texts. "
    "Write natural, accurate translations, and reply with the translation only."
)

# The English and Chinese template of each task. `{selection}` quotes the selection or refers to it.
_TASKS = frozendict(
    explain=(
        "Explain {selection} in two short sentences. First say in everyday words what it is or does. "
        'Start the second with "Here," and say what it means in this case.',
        "用两句简短的中文解释{selection}：先用大白话说它是什么，再说它在这里意味着什么。",
    ),
    explain_error=(
        "Explain this error in two short sentences: first what caused it, in everyday words, "
        "then how to fix it.",
        "用两句简短的中文解释这个错误：先用大白话说原因，再说怎么改。",
    ),
    summarize=(
        "Summarize {selection}: one short sentence with the main point, then up to three short bullets "
        "with the key details. Add nothing.",
        "用中文总结{selection}：先用一句短句说出重点，再用最多三个简短的要点列出关键细节。不要添加内容。",
    ),
    describe_mistake=(
        "In two short sentences, say what is wrong here and how to fix it.",
        "用两句简短的中文说明这里错在哪里、怎么改。",
    ),
    # The user never sees an assessment, so it is in English, in which a small model reasons best.
    assess_code=(
        "Review the highlighted code in three short sentences: what it is meant to do, "
        "what it really computes on an example, and whether these agree.",
    ),
    assess_claim=(
        "Check the highlight in two short sentences: first work out the true facts or numbers, "
        "then compare the highlight with them.",
    ),
    describe_correctness=(
        "In one short sentence, say why it is correct.",
        "用一句简短的中文说明它为什么是对的。",
    ),
    describe_uncertainty=(
        "In one short sentence, say what information is missing.",
        "用一句简短的中文说明还缺少什么信息。",
    ),
    flowchart=(
        "Draw the steps of {selection} as a Mermaid flowchart with short labels. Add no other steps.",
        "把{selection}的步骤画成 Mermaid 流程图，标签用简短的中文，不要添加别的步骤。",
    ),
    follow_up=(
        "About {selection}: {question}\nAnswer in at most three short sentences.",
        "关于{selection}：{question}\n用中文回答，最多三句短句。",
    ),
    notebook_question=(
        "Answer in one or two sentences. If the text above does not tell, say so.\nQuestion: {question}",
        "用一两句中文回答。如果上面的内容里没有答案，请直说。\n问题：{question}",
    ),
)
# The start of each sentence of an answer. It keeps a small model from writing a preamble or a repetition.
_OPENINGS = frozendict(
    explain=(("", "Here, "), ("", "在这里，")),
    explain_error=(("", "To fix it, "), ("", "改法：")),
    describe_mistake=(("", "To fix it, "), ("", "改法：")),
    describe_correctness=(("",), ("因为",)),
    summarize=(("In short, ",), ("简而言之，",)),
    assess_code=(("The code is meant to ", "On an example, ", ""),) * 2,
    assess_claim=(("In fact, ", "Compared with that, the highlight "),) * 2,
)
_TASK_LANGUAGES = ("English", "Chinese")
_SELECTION_REFERENCES = ("the highlight", "选中的内容")


def format_task(name: str, language: str, quoted_text: str = "", question: str = "") -> str:
    """Return the task `name` for an answer in `language`. `quoted_text` is a short selection to repeat."""
    index = int(language == "Chinese")
    selection = f'"{quoted_text}"' if quoted_text else _SELECTION_REFERENCES[index]
    task = _TASKS[name][index].format(selection=selection, question=question)
    return task if language in _TASK_LANGUAGES else f"{task}\nAnswer in {language}."


def get_task_grammar(name: str, language: str) -> str:
    """Return the grammar of the answer to the task `name`. Sentences beyond it are often false."""
    openings = _OPENINGS.get(name, (("",),) * 2)[language == "Chinese"]
    build_grammar = build_summary_grammar if name == "summarize" else build_sentence_grammar
    return build_grammar(*(openings if language in _TASK_LANGUAGES else [""] * len(openings)))


def build_translation_prompt(text: str, language: str, max_output_tokens: int) -> Prompt:
    """Return the prompt that translates `text`. A small model would translate any context too."""
    task = "请把下面的内容翻译成通顺的中文：" if language == "Chinese" else f"Translate into {language}:"
    message = Message("user", f"{task}\n\n{text}")
    return Prompt(TRANSLATION_SYSTEM_PROMPT, [message], max_output_tokens, grammar=SINGLE_LINE_GRAMMAR)
