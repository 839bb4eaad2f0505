"""Resolve the language of an answer and the target language of a translation."""

import re
from typing import Literal

lazy from babel import Locale

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8})*")
_TRADITIONAL_CHINESE_REGIONS = frozenset({"tw", "hk", "mo"})
_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_WORD = re.compile(r"[^\W\d_]+")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_LATIN = re.compile(r"[A-Za-z]")
# The letters of each language that does not use the Latin script, by the last word of its name.
_SCRIPTS = frozendict(
    Chinese=_HAN,
    Japanese=_KANA,
    Korean=re.compile(r"[\uac00-\ud7af]"),
    Russian=re.compile(r"[\u0400-\u04ff]"),
    Ukrainian=re.compile(r"[\u0400-\u04ff]"),
    Greek=re.compile(r"[\u0370-\u03ff]"),
    Hebrew=re.compile(r"[\u0590-\u05ff]"),
    Arabic=re.compile(r"[\u0600-\u06ff]"),
    Hindi=re.compile(r"[\u0900-\u097f]"),
)
_MIN_LETTER_COUNT = 12  # a shorter text may be only a name or a number
_MIN_SCRIPT_FRACTION = 0.15  # of the letters; identifiers in a Chinese sentence are Latin and long
_MAX_ENGLISH_WORD_FRACTION = 0.15  # in another language of the Latin script
_ENGLISH_FUNCTION_WORDS = re.compile(r"\b(?:the|and|of|is|are|it|this|that|with|to|you|we)\b", re.IGNORECASE)
# Spanish, French, German, Italian and Portuguese.
_OTHER_FUNCTION_WORDS = re.compile(
    r"\b(?:el|la|los|las|del?|que|una?|les?|des|une|est|et|der|das|und|ist|nicht|il|di|che|uma|não)\b",
    re.IGNORECASE,
)


def get_language_name(language: str) -> str:
    """Return the English name for a tag such as `zh_CN`. Any other value is returned unchanged."""
    tag = "zh" if language == "中文" else language.lower().replace("_", "-")
    if not _LANGUAGE_TAG.fullmatch(tag):
        return language
    code, *subtags = tag.split("-")
    if code == "zh":
        has_traditional_region = not _TRADITIONAL_CHINESE_REGIONS.isdisjoint(subtags)
        is_traditional = "hant" in subtags or (has_traditional_region and "hans" not in subtags)
        return "Traditional Chinese" if is_traditional else "Chinese"
    # Most pages send `en`, which is not worth loading Babel's locale data for.
    return "English" if code == "en" else str(Locale("en").languages.get(code, language))


def is_chinese(language_name: str) -> bool:
    return "chinese" in language_name.lower()


def get_catalogue_language(language_name: str) -> Literal["en", "zh"]:
    """Return the message catalogue to use for `language_name`."""
    return "zh" if is_chinese(language_name) else "en"


def get_translation_targets(user_language: str, text: str) -> tuple[str, str]:
    """Return the target language, and the fallback to use if `text` is already in the target language.

    The fallback is empty when the script of `text` determines the target.
    """
    is_chinese_text = bool(_HAN.search(text)) and not _KANA.search(text)
    if is_chinese(user_language):
        return ("English" if is_chinese_text else user_language), ""
    return user_language, "" if is_chinese_text else "Chinese"


def resolve_translation_target(user_language: str, text: str) -> str:
    """Return one target language for `text`, for a model that cannot follow a conditional instruction."""
    target, fallback = get_translation_targets(user_language, text)
    is_english = is_written_in(text, "English") and _compare_function_words(text) >= 0
    return fallback if fallback and target == "English" and is_english else target


def is_written_in(text: str, language_name: str) -> bool:
    """Return False if the prose of the Markdown `text` is evidently not in `language_name`."""
    prose = _CODE.sub(" ", text)
    letter_count = sum(map(len, _WORD.findall(prose)))
    if language_name == "English":
        return 2 * len(_LATIN.findall(prose)) >= letter_count
    if letter_count < _MIN_LETTER_COUNT:
        return True
    if script := _SCRIPTS.get(language_name.rpartition(" ")[2]):
        return len(script.findall(prose)) >= _MIN_SCRIPT_FRACTION * letter_count
    return _compare_function_words(prose) <= _MAX_ENGLISH_WORD_FRACTION * len(_WORD.findall(prose))


def _compare_function_words(text: str) -> int:
    """Return the count of English function words in `text` minus the count of other languages' ones."""
    return len(_ENGLISH_FUNCTION_WORDS.findall(text)) - len(_OTHER_FUNCTION_WORDS.findall(text))
