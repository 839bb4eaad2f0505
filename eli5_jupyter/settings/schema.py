"""The settings schema. The table in `docs/settings.md` is generated from it."""

from traitlets import Bool, CaselessStrEnum, Float, Int, Set, Unicode
from traitlets.config import Configurable

PROVIDERS = (
    "openai",
    "anthropic",
    "azure",
    "gemini",
    "deepseek",
    "openrouter",
    "ollama",
    "openai-compatible",
    "local",
)
ENDPOINT_SETTINGS = ("provider", "model", "base_url", "api_key")
LEVELS = ("newcomer", "student", "expert")


class Eli5(Configurable):
    """The effective settings for one request."""

    provider = CaselessStrEnum(
        PROVIDERS,
        None,
        allow_none=True,
        config=True,
        help="The model provider. Nothing is sent until one is chosen.",
    )
    model = Unicode(config=True, help="The model's name. Empty: the provider's default.")
    base_url = Unicode(config=True, help="Overrides the provider's base URL, which usually ends in `/v1`.")
    api_key = Unicode(config=True, help="The API key. Empty: the provider's environment variable.")
    locked = Bool(
        False,
        config=True,
        help="For administrators: settings from the same source override all others, "
        "and users cannot choose a model.",
    )

    max_output_tokens = Int(
        None,
        min=1,
        allow_none=True,
        config=True,
        help="Visible tokens in an answer. Unset: 1,200, or 2,048 for a question about the notebook.",
    )
    timeout_s = Float(
        None,
        min=0.001,
        allow_none=True,
        config=True,
        help="Request timeout. Unset: 90; 120 for `ask` and `btw`; 600 for the built-in model.",
    )
    temperature = Float(None, min=0, max=2, allow_none=True, config=True, help="Sent only when set.")
    reasoning_effort = Unicode(config=True, help="Passed to the provider. Empty: the lowest it allows.")
    language = Unicode(config=True, help="The language of answers, as a name or a tag. Empty: the user's.")
    translate_to = Unicode(config=True, help="What Translate translates into. Empty: the user's language.")
    level = CaselessStrEnum(
        LEVELS, "newcomer", config=True, help="How much prior knowledge an answer assumes."
    )

    max_selected_chars = Int(4000, min=1, config=True, help="Characters in a highlight.")
    max_question_chars = Int(4000, min=1, config=True, help="Characters in a question.")
    max_context_chars = Int(4000, min=0, config=True, help="Characters around a highlight. 0: no excerpt.")
    max_snapshot_chars = Int(96_000, min=200, config=True, help="Characters of a whole notebook.")
    max_history_messages = Int(8, min=0, config=True, help="Earlier messages sent with a follow-up.")
    max_body_bytes = Int(8_000_000, min=1, config=True, help="Bytes in a request.")

    enable_tools = Bool(
        True, config=True, help="Whether a model may read and search the notebook's directory."
    )
    read_data_rows = Bool(False, config=True, help="Whether a remote model may read rows of table files.")
    max_tool_rounds = Int(3, min=0, config=True, help="Rounds of tool calls before a model must answer.")
    max_tool_calls = Int(6, min=0, config=True, help="Tool calls for one answer.")
    max_tool_bytes = Int(200_000, min=0, config=True, help="Bytes that tools may return for one answer.")
    max_tool_s = Float(60, min=0, config=True, help="Seconds that tools may take for one answer.")
    max_file_lines = Int(400, min=1, config=True, help="Lines in one read.")
    max_grep_results = Int(40, min=1, config=True, help="Matches in one search; a model may ask for double.")
    max_glob_results = Int(100, min=1, config=True, help="Paths in one listing.")

    cache_entries = Int(80, min=0, config=True, help="Finished answers kept in memory. 0: no cache.")
    max_concurrent = Int(4, min=1, config=True, help="Concurrent answers.")

    # True if `base_url` is from the saved settings, which a web page can write. Disables environment keys.
    is_base_url_saved = Bool(False)
    # The names of locked settings, which a request cannot override.
    locked_names = Set(Unicode())
