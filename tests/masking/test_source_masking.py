import time

import pytest

from eli5_jupyter.masking.masker import MASK, Masker
from eli5_jupyter.masking.names import is_secret_name, may_hold_secret

SECRET = "Tr0ub4dor-x9"
API_KEY = "sk-" + "Zx81Qw73Er65Ty57Ui49Op31"


@pytest.mark.parametrize(
    "template",
    [
        'user, password = "ann", "§"',
        '(host, (user, pwd)) = ("é", ("ann", "§"))',
        'self.user, self.password = (\n    "ann",\n    "§",\n)',
        '%%time\n!ls\nif x:\n    user, password = "ann", "§"',
        '----> 3 user, password = "ann", "§"',
        'password: SecretStr = "§"',
        'password: Annotated[str, "doc"] = Field(default="§")',
        'value = SecretStr("§")',
        'def connect(user="ann", password: Secret = "§"):',
        'quote_plus("§")',
        "url = f\"postgresql://ann:{parse.quote('§')}@db\"",
        'password = os.getenv("DB_PASSWORD") or "§"',
        'value = os.environ.get("API_TOKEN") or "§"',
        'password = os.getenv("X", "§")',
        'password = "§" if is_local else read_password()',
        'connect(\n    password=cached or "§",\n)',
        'config = {"password": cached or "§"}',
        'parser.add_argument("--password", default="§")',
        'dbpass = "§"',
        'SMTP_PASS = "§"',
        "DB_PASSWORD=§",
        "CREATE USER ann WITH PASSWORD '§';",
        "cursor.execute(\"alter role ann encrypted password '§'\")",
        "CREATE USER ann IDENTIFIED BY '§';",
        "!mysql -u root -p§ sales",
        "mysqldump -u root -p'§' sales",
        "sshpass -p § ssh host",
        "redis-cli -h cache -a §",
        "\x1b[33mpassword\x1b[0m = \x1b[32m'§'\x1b[0m",
    ],
)
def test_secret_is_masked_in_source_and_in_output(template):
    source, masker = template.replace("§", SECRET), Masker()
    assert masker(source) == template.replace("§", MASK)
    masker.learn(source)
    assert masker(f"logged in with {SECRET}.") == f"logged in with {MASK}."


@pytest.mark.parametrize(
    "password", ["ab,Xy12345", "ab/Xy12345", "a;b&Xy12345", "p@ss/Xy12345", "ab#Xy1)2345"]
)
@pytest.mark.parametrize(
    "template", ["DB_PASSWORD=§", "export PGPASSWORD=§ x", "postgresql://ann:§@db/sales"]
)
def test_password_with_punctuation_is_masked_entirely(template, password):
    assert Masker()(template.replace("§", password)) == template.replace("§", MASK)


@pytest.mark.parametrize("escape", ["\x1b[31m", "\x1b[38;5;124m", "^[[33m"])
def test_key_with_ansi_escapes_is_masked(escape):
    assert Masker()(f"{escape}{API_KEY}{escape} ok") == f"{escape}{MASK}{escape} ok"
    assert Masker()(f"{API_KEY[:9]}{escape}{API_KEY[9:]}") == MASK


@pytest.mark.parametrize(
    "source",
    [
        "high_pass = samples - smoothed\nplot(samples)",
        "f(x, low_pass=0.1)",
        "counts = {'pass': 120}",
        "colors = {'pass': 'green', 'fail': 'red'}",
        "cost_per_token = 0.000002",
        "token = 0.00000025",
        "first_pass = results2",
        "secret = samples - smoothed",
        "entered2 = input()\npassword = entered2",
        "def f(value1):\n    connect(password=value1)\n    self.password = value1",
        "password = user_input",
        "class Settings:\n    password: SecretStr\n    token: Token | None",
        "if not password: return",
        'userpass = b":".join(parts)',
        ":param token: REQUIRED. Pass --token for a login.",
        'query = quote_plus("hello world")',
        'password = config.get("db", "password")',
        'input("Password: ").strip("x")',
        "print('Wrong password ' + name + '!')",
        "!mysql -u root -p sales",
    ],
)
def test_code_without_secret_is_unchanged(source):
    masker = Masker()
    assert masker(source) == source
    masker.learn(source)
    assert masker(source) == source


def test_identifier_defined_in_later_cell_is_not_masked():
    masker = Masker()
    masker.learn("password = entered")
    masker.learn("entered = input()")
    assert masker("password = entered") == "password = entered"


def test_identifier_equal_to_weak_password_is_not_masked():
    masker, source = Masker(), 'import postgres\npassword = "postgres"\npostgres.connect()'
    masker.learn(source)
    assert masker(source) == source.replace('"postgres"', f'"{MASK}"')
    assert masker("postgres") == MASK


def test_numeric_password_keeps_closing_bracket():
    assert Masker()("connect(password=987654)") == f"connect(password={MASK})"


@pytest.mark.parametrize(
    "unit", ["key=", "token=(", "password=a ", "pass:", "mysql ", "key='a'\n", "key('\n"]
)
def test_masking_200_kb_is_fast(unit):
    start_time = time.process_time()
    Masker()(unit * (200_000 // len(unit)))
    assert time.process_time() - start_time < 2


@pytest.mark.parametrize("name", ["cookie", "session_jwt", "sortKey", "high_pass"])
def test_may_hold_secret_is_wider_than_is_secret_name(name):
    assert may_hold_secret(name)
    assert not is_secret_name(name)
