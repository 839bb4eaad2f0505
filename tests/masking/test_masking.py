import string
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.masking.masker import MASK, Masker, get_environment_secrets
from eli5_jupyter.notebook.truncation import truncate_log, truncate_middle

# Keys are concatenated so that secret scanners do not flag this file.
TAIL = "Zx81Qw73Er65Ty57Ui49Op31As23Df15Gh07"
KEYS = [
    *(prefix + TAIL for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "hf_", "glpat-", "AIza")),
    *(prefix + TAIL for prefix in ("xoxb-1234-", "sk_live_", "github_pat_11", "pypi-", "gsk_")),
    "sk-" + "a" * 40,
    "AKIA" + "QWERTYUIOP123456",
    f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
]


@pytest.mark.parametrize("key", KEYS)
def test_known_key_formats_are_masked(key):
    assert Masker()(f"use('{key}') # or 用{key}") == f"use('{MASK}') # or 用{MASK}"


@pytest.mark.parametrize(
    "template",
    [
        'password = "{}"',
        "DB_PASSWORD='{}'",
        'dbPassword: str = "{}"',
        "export AWS_SECRET_ACCESS_KEY={}",
        "PGPASSWORD={} psql",
        "password: {}",
        "password = {}",
        '{{"api_key": "{}", "n": 1}}',
        '"{{\\"client_secret\\": \\"{}\\"}}"',
        'os.environ["OPENAI_API_KEY"] = "{}"',
        'os.environ.setdefault("HF_TOKEN", "{}")',
        'connect(host="db", passwd="{}")',
        'token <- "{}"',
        "%env KAGGLE_KEY={}",
        'url = "postgresql://ann:{}@db:5432/sales"',
        "redis://:{}@cache",
        'key = "Server=db;Pwd={};Encrypt=yes"',
        "http://localhost:8888/lab?token={}&x=1",
        "curl -H 'Authorization: Bearer {}'",
        "mysql --password {}",
        '密码 = "{}"',
        "%env HF_TOKEN {}",
        'get(url, auth=("ann", "{}"))',
        "HTTPBasicAuth(user, '{}')",
        'smtp.login("ann@example.org", "{}")',
        "!curl -s -u ann:{} https://example.org",
        "!git clone https://{}@example.org/a.git",
        'api_key = (\n    "{}"\n)',
        'api_key: Optional[str] = "{}"',
        'api_key: str | None = "{}"',
        'db_pw = "{}"',
    ],
)
def test_only_assigned_value_is_masked(template):
    assert Masker()(template.format("tr0ub4dor-and-3horses")) == template.format(MASK)


@pytest.mark.parametrize("key", [TAIL, "0123456789abcdef" * 2, "123e4567-e89b-12d3-a456-426614174000"])
@pytest.mark.parametrize(
    "template",
    ['WEATHER_KEY = "{}"', 'wandb.login(key="{}")', '{{"key": "{}"}}', "https://a.org/?key={}&q=1"],
)
def test_random_value_of_key_name_is_masked(template, key):
    assert Masker()(template.format(key)) == template.format(MASK)


@pytest.mark.parametrize("password", ["hunter", "two words", "p@ss:w/rd", "it\\'s"])
def test_quoted_password_is_masked(password):
    assert Masker()(f"password = '{password}'") == f"password = '{MASK}'"


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens = 100000000",
        'tokenizer = "bert-base-uncased"',
        'token = "the"',
        'pad_token = "<|endoftext|>"',
        'key = "customer_id"',
        'sort_key="revenue_total"',
        'key = "quarterly_revenue_total_2020"',
        'get_object(Key="exports/0123456789abcdef0123.csv")',
        "pw = patch_width",
        "get(url, auth=(user, password))",
        "%env OMP_NUM_THREADS 4",
        "ssh://git@example.org/a.git",
        'password = getpass("Password: ")',
        'api_key = os.environ["OPENAI_API_KEY"]',
        "client = OpenAI(api_key=api_key)",
        "connect(password=pw, port=1)",
        "def login(user: str, password: str) -> None:",
        "if password == guess:",
        "password = settings.db_password",
        'columns = ["password", "created_at"]',
        'password_file = "/run/secrets/db"',
        "secret_number = 7",
        "passengers = 1200; passed = 'everything'",
        "KeyError: 'Revenue_2024'",
        "sk-learn-example-notebook",
        "hf_hub_download_with_retries()",
        'f"postgresql://{user}:{password}@db"',
        "https://example.org:8080/a@b",
        "author = 'Ada Lovelace'",
    ],
)
def test_non_secret_code_is_unchanged(text):
    assert Masker()(text) == text


def test_private_key_is_masked_per_line():
    dashes = "-" * 5
    begin, end = f"{dashes}BEGIN RSA PRIVATE KEY{dashes}", f"{dashes}END RSA PRIVATE KEY{dashes}"
    assert Masker()(f"{begin}\nMIIE\nabcd\n{end}\nx") == f"{begin}\n{MASK}\n{MASK}\n{end}\nx"
    assert "MIIE" not in Masker()(f"{begin}\nMIIE")
    assert "abcd" not in Masker()(f"[…]\nabcd\nefgh\n{end}")


def test_secret_environment_values_are_masked(monkeypatch):
    monkeypatch.setenv("WAREHOUSE_PASSWORD", "correct horse")
    monkeypatch.setenv("PWD", "/home/ann/sales")
    mask = Masker(get_environment_secrets())
    assert mask("correct horse in /home/ann/sales") == f"{MASK} in /home/ann/sales"


def test_learned_secret_is_masked_in_output():
    mask = Masker()
    mask.learn('password = "postgres"')
    assert mask("postgres postgresql") == f"{MASK} postgresql"


@pytest.mark.parametrize(
    "unit",
    ["password", "key='", "token=", "://a:", "sk-", "eyJ", "Bearer  ", "-----BEGIN PRIVATE KEY-----", "a"],
)
def test_repetitive_text_is_masked_within_timeout(unit):
    worker = threading.Thread(target=Masker(), args=[unit * (300_000 // len(unit))], daemon=True)
    worker.start()
    worker.join(30)
    assert not worker.is_alive()


filler = st.text(string.ascii_lowercase + " \n.,(é中", max_size=600)


@given(
    filler,
    filler,
    st.sampled_from([KEYS[0], f'password = "{TAIL}"', f"ftp://u:{TAIL}@h"]),
    st.integers(0, 900),
)
def test_truncation_never_exposes_partial_secret(before, after, secret, limit):
    for truncate in (truncate_middle, truncate_log):
        truncated_text = truncate(f"{before}\n{secret}\n{after}", limit, Masker())
        assert not any(TAIL[start : start + 4] in truncated_text for start in range(len(TAIL) - 3))


@given(st.lists(st.sampled_from(["password", "=", '"', " ", "\n", "abc12345", "://", ":", "@", *KEYS[:2]])))
def test_masking_preserves_line_count(fragments):
    text = "".join(fragments)
    assert Masker()(text).count("\n") == text.count("\n")


@given(
    st.lists(st.sampled_from(["ok\n", "Error 1\n", "Warning: x\n", "y" * 300, "\n"])), st.integers(100, 2000)
)
def test_truncate_log_respects_limit_and_marks_omission(fragments, limit):
    text = "".join(fragments * 8)
    truncated_text = truncate_log(text, limit, Masker())
    assert len(truncated_text) <= limit
    assert truncated_text == text if len(text) <= limit else "left out" in truncated_text
