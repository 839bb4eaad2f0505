"""Error messages for the set-up card. They name the card's fields instead of settings and variables."""

from ..errors import Eli5Error
from ..models.interface import ModelError

# By `ModelError.reason`: English and Chinese.
_UNREACHABLE = (
    "{url} could not be reached. Check Address, your network, and that the server is running.",
    "无法连接 {url}。请检查“地址”和网络，并确认服务器正在运行。",
)
_NOT_FOUND = (
    "No model API was found at {url}. Check Address and Model.",
    "在 {url} 未找到模型接口。请检查“地址”和“模型”。",
)
_MESSAGES = frozendict(
    unreachable=_UNREACHABLE,
    server_down=_UNREACHABLE,
    not_found=_NOT_FOUND,
    invalid_response=_NOT_FOUND,
    missing_v1=(
        "No model API was found at {url}. Try {url}/v1 in Address.",
        "在 {url} 未找到模型接口。请在“地址”中改填 {url}/v1。",
    ),
    invalid_url=(
        "Address must be an http or https URL, such as https://example.org/v1.",
        "“地址”必须是 http 或 https 网址，例如 https://example.org/v1。",
    ),
    invalid_key=(
        "The provider did not accept the key. Copy it again into Key.",
        "服务商不接受此密钥。请重新复制到“密钥”中。",
    ),
    missing_key=("The provider needs a key. Paste one into Key.", "此服务商需要密钥。请粘贴到“密钥”中。"),
    missing_workspace=(
        "This key spans several workspaces. Paste a key of one workspace into Key.",
        "此密钥属于多个工作区。请在“密钥”中粘贴单个工作区的密钥。",
    ),
    missing_model=("Fill in Model, or click List models.", "请填写“模型”，或点击“列出模型”。"),
    unknown_model=(
        "The provider has no model called {model}. Check Model, or click List models.",
        "服务商没有名为 {model} 的模型。请检查“模型”，或点击“列出模型”。",
    ),
    not_pulled=(
        "Ollama has no model called {model}. Run `ollama pull {model}`, or click List models.",
        "Ollama 没有名为 {model} 的模型。请运行 `ollama pull {model}`，或点击“列出模型”。",
    ),
    forbidden=(
        "The provider does not allow this request. Check Key and Model.",
        "服务商不允许此请求。请检查“密钥”和“模型”。",
    ),
    no_credit=(
        "The credit or quota is used up. Add credit, or choose another Provider.",
        "余额或配额已用完。请充值，或改选其他“服务商”。",
    ),
    rate_limited=("Too many requests. Wait a moment and try again.", "请求过多，请稍后重试。"),
    overloaded=("The provider is overloaded. Try again in a moment.", "服务商繁忙，请稍后重试。"),
    truncated=("The answer broke off. Try again.", "回答中断，请重试。"),
    timeout=(
        "The model did not answer in time. Try again, or change Model.",
        "模型未及时作答。请重试，或更换“模型”。",
    ),
    empty_answer=("The model gave an empty answer. Change Model.", "模型的回答为空。请更换“模型”。"),
    failed=("The request failed. Try again, or change Model.", "请求失败。请重试，或更换“模型”。"),
)


def localize_setup_error(error: ModelError, locale: str, url: str, model: str) -> Eli5Error:
    """Return `error` worded for the card in `locale`, or unchanged if its reason has no message."""
    if error.reason not in _MESSAGES:
        return error
    english, chinese = _MESSAGES[error.reason]
    message = (chinese if locale.lower().startswith("zh") else english).format(url=url, model=model)
    return Eli5Error(error.status, f"{message} ({error.detail})" if error.detail else message)
