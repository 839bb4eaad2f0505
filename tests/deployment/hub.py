"""JupyterHub, configurable-http-proxy and nginx, configured from the examples in docs/hubs.md."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2 as httpx
import psutil
import pytest

from tests.support.lab import TEST_LAB_SETTINGS
from tests.support.project import PROJECT_ROOT
from tests.support.server import TEST_VARIABLES, build_isolated_environment, find_free_port, wait_until

PROXY_EXECUTABLE = PROJECT_ROOT / "js/node_modules/configurable-http-proxy/bin/configurable-http-proxy"
STUDENT_KEYS = {"ann": "student-key-of-ann", "bob": "student-key-of-bob"}
PASSWORD = "a password for tests"
LAB_OPTIONS = ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]

# Redirects nginx's temporary paths to the test directory and keeps its default buffering.
NGINX_CONFIG_TEMPLATE = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    {site}
}}"""


def read_documented_example(language, replacements):
    """Return the `language` code block of docs/hubs.md with `replacements` applied."""
    manual = (PROJECT_ROOT / "docs/hubs.md").read_text(encoding="utf-8")
    (example,) = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    for placeholder, value in replacements.items():
        assert placeholder in example
        example = example.replace(placeholder, value)
    return example


def require_executable(name):
    """Return the path of executable `name`. If it is missing, skip the test, or fail it in CI."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@contextmanager
def run_service(command, directory, url):
    """Start `command`, wait until `url` responds, and terminate the process tree on exit."""
    log_path = directory / f"{Path(command[0]).stem}.log"
    with log_path.open("wb") as output:
        process = psutil.Popen(
            command,
            cwd=directory,
            env=build_isolated_environment(directory),
            stdout=output,
            stderr=subprocess.STDOUT,
        )

    def is_ready():
        assert process.poll() is None, log_path.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False).is_success

    try:
        wait_until(is_ready, 90)
        yield
    finally:
        processes = [process, *process.children(recursive=True)] if process.poll() is None else []
        process.terminate()
        for remaining_process in psutil.wait_procs(processes, 20)[1]:
            remaining_process.kill()


class UserServer:
    """A single-user server: the attributes that `Lab` needs, and a client with the user's token."""

    def __init__(self, hub, name, token):
        self.name, self.root = name, hub.directory / name
        self.url = f"{hub.url}user/{name}/"
        self.client = _create_client(self.url, token)

    def post(self, route, **body):
        return self.client.post(f"eli5/{route}", json=body)


class Hub:
    """A context manager. `url` points to nginx, so every request passes through both proxies."""

    def __init__(self, directory, gateway_url):
        self.directory, self._gateway_url = directory, gateway_url
        self._port, self._proxy_port = find_free_port(), find_free_port()
        self.url = f"http://127.0.0.1:{self._port}/"
        self._token = secrets.token_hex()

    def __enter__(self):
        nginx = [require_executable("nginx"), "-p", str(self.directory), "-c", "nginx.conf", "-e", "stderr"]
        self._write_hub_config()
        self._write_nginx_config()
        with ExitStack() as stack:
            hub = [sys.executable, "-m", "jupyterhub"]
            stack.enter_context(
                run_service(hub, self.directory, f"http://127.0.0.1:{self._proxy_port}/hub/health")
            )
            stack.enter_context(run_service(nginx, self.directory, f"{self.url}hub/health"))
            self._api = stack.enter_context(_create_client(f"{self.url}hub/api/", self._token))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_server(self, name):
        self._api.post(f"users/{name}/server").raise_for_status()
        wait_until(lambda: self._api.get(f"users/{name}").json()["server"], 120)
        user_server = UserServer(self, name, self._api.post(f"users/{name}/tokens").json()["token"])
        self._stack.callback(user_server.client.close)
        return user_server

    def sign_in(self, page, name):
        page.goto(f"{self.url}hub/logout")
        page.goto(f"{self.url}hub/login?next=/hub/home")
        page.fill("[name=username]", name)
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url("**/hub/home")

    def _write_hub_config(self):
        (self.directory / "keys.json").write_text(json.dumps(STUDENT_KEYS))
        lab_overrides = {
            f"@jupyterlab/{name.replace('/', ':')}": values for name, values in TEST_LAB_SETTINGS.items()
        }
        (self.directory / "overrides.json").write_text(json.dumps(lab_overrides))
        scopes = ["admin:servers", "read:users", "tokens"]
        hub_settings = {
            "JupyterHub.bind_url": f"http://127.0.0.1:{self._proxy_port}",
            "JupyterHub.hub_bind_url": f"http://127.0.0.1:{find_free_port()}",
            "JupyterHub.services": [{"name": "tests", "api_token": self._token}],
            "JupyterHub.load_roles": [{"name": "tests", "scopes": scopes, "services": ["tests"]}],
            "JupyterHub.authenticator_class": "shared-password",
            "JupyterHub.spawner_class": "simple",
            "ConfigurableHTTPProxy.command": [require_executable("node"), str(PROXY_EXECUTABLE)],
            "ConfigurableHTTPProxy.api_url": f"http://127.0.0.1:{find_free_port()}",
            "Authenticator.allowed_users": set(STUDENT_KEYS),
            "SharedPasswordAuthenticator.user_password": PASSWORD,
            "SimpleLocalProcessSpawner.home_dir_template": str(self.directory / "{username}"),
            "Spawner.args": ["--allow-root", f"--LabApp.app_settings_dir={self.directory}", *LAB_OPTIONS],
            "Spawner.env_keep": ["PATH", *TEST_VARIABLES],
            "Spawner.http_timeout": 120,
        }
        replacements = {
            "https://gateway.example.edu/v1": self._gateway_url,
            "/srv/jupyterhub/eli5-keys": "keys",
        }
        lines = [f"c.{name} = {value!r}" for name, value in hub_settings.items()]
        (self.directory / "jupyterhub_config.py").write_text(
            "\n".join([*lines, read_documented_example("python", replacements)])
        )

    def _write_nginx_config(self):
        replacements = {"listen 80": f"listen 127.0.0.1:{self._port}", ":8000": f":{self._proxy_port}"}
        (self.directory / "nginx.conf").write_text(
            NGINX_CONFIG_TEMPLATE.format(site=read_documented_example("nginx", replacements))
        )


def _create_client(url, token):
    return httpx.Client(
        base_url=url, headers={"authorization": f"token {token}"}, trust_env=False, timeout=60
    )
