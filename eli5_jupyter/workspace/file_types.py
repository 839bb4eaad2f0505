"""Classify files and directories by name."""

import re
from functools import lru_cache

_CONFIG_SUFFIX = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties|pickle|pkl|dat))?"
_BACKUP_SUFFIX = r"(?:[-_. ](?:bak|backup|old|orig|copy|save|tmp|\(?\d+\)?))*~?"
_SECRET_FILE_NAME = re.compile(
    rf"""
      \.(?:pem|key|p8|p12|pfx|jks|keystore|keytab|ppk|kdbx|gpg|ovpn|env|tfstate|tfvars)(?![a-z0-9_])
    | (?:^|[-_. ])(?:
          (?:secrets?|credentials?|creds|passwords?|passwd|api[-_ ]?keys?)(?:\.(?!ipynb)\w+)?
        | (?:secrets?|credentials?|service[-_]?account|adminsdk)(?:[-_. ].*)?\.(?:json|ya?ml|toml|ini|txt|csv)
        | (?:keys?|token|accesskeys|rootkey|cookies){_CONFIG_SUFFIX}
      ){_BACKUP_SUFFIX}$
    | ^(?:
          id_(?:rsa|dsa|ecdsa|ed25519) | ssh_host_ | client_secret | jupyter_cookie_secret
        | (?:kernel|jpserver|nbserver)-.*\.(?:json|html) | jupyter\w*_config\.(?:py|json) | jupyterhub\.sqlite
        | (?:kaggle|eli5|auth)\.json | serviceaccount.*\.json | (?:pgpass|rclone|pip)\.conf
        | (?:_?netrc|kubeconfig|htpasswd|shadow){_BACKUP_SUFFIX}$
      )
    """,
    re.VERBOSE,
)
# Also matches copies such as `a.csv.gz` and `a.csv.bak`, but not `read.csv.r`.
_TABLE_SUFFIX = re.compile(
    r"\.(csv|tsv|tab|psv|jsonl|ndjson|jsonlines|ldjson)(?![a-z0-9])(?!\.(?:py|r|jl|js|ts|md|ipynb)$)"
)
_ENVIRONMENT_NAMES = frozenset({"node_modules", "site-packages", "dist-packages", "venv", "__pycache__"})
_BINARY_EXTENSIONS = frozenset(
    {"png", "jpg", "jpeg", "gif", "bmp", "webp", "tif", "tiff", "dcm", "wav", "mp3", "flac", "mp4", "pdf"}
    | {"npy", "npz", "h5", "pt", "pth", "safetensors", "parquet", "feather", "pkl", "pyc", "so", "dll"}
    | {"pickle", "arrow", "orc", "avro", "db", "sqlite", "sqlite3", "xls", "dta", "sav", "rds", "sas7bdat"}
    | {"zip", "gz", "bz2", "xz", "zst", "whl", "xlsx", "docx", "pptx", "ttf", "woff", "woff2"}
)

_SOURCE_EXTENSIONS = frozenset(
    {"py", "pyi", "pyx", "r", "jl", "js", "jsx", "ts", "tsx", "c", "h", "cpp", "rs", "go", "java", "scala"}
    | {"sh", "css", "html", "md", "rst", "rmd", "qmd", "tex", "toml", "ini", "cfg", "conf", "yaml", "yml"}
)

# A file name has at most 255 characters, so this also bounds the memory of a cache.
NAME_CACHE_SIZE = 16_000
# A directory that contains one of these is an environment, regardless of its name.
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


@lru_cache(maxsize=NAME_CACHE_SIZE)
def find_denial_reason(name: str) -> str | None:
    """Return why a path component called `name` is denied, or None."""
    name = name.lower()
    if name.startswith("."):
        return "hidden"
    if name in _ENVIRONMENT_NAMES:
        return "part of an environment"
    if _SECRET_FILE_NAME.search(name):
        return "named like a key, credential or secret"
    return None


def get_table_format(name: str) -> str | None:
    """Return the table extension in the file name `name`, such as "csv", or None."""
    return _match_table_suffix(name[name.find(".") :])


@lru_cache(maxsize=256)
def _match_table_suffix(suffixes: str) -> str | None:
    match = _TABLE_SUFFIX.search(suffixes.lower())
    return match[1] if match else None


def is_notebook(path: str) -> bool:
    """Return whether `path` has the notebook extension."""
    return path.lower().endswith(".ipynb")


def is_source_file(path: str) -> bool:
    """Return whether `path` has the extension of code, documentation or configuration."""
    return path.rpartition(".")[2].lower() in _SOURCE_EXTENSIONS


def is_binary(path: str) -> bool:
    """Return whether `path` has the extension of a binary format."""
    return path.rpartition(".")[2].lower() in _BINARY_EXTENSIONS
