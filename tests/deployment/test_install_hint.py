"""The command that installs the built-in model's runtime works as printed."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.deployment.environments import VirtualEnvironment
from tests.support.project import run_command

pytestmark = [pytest.mark.optin, pytest.mark.timeout(900)]


@pytest.mark.parametrize("installers", [[], ["pip"]], ids=["uv", "pip"])
def test_printed_command_installs_the_runtime(wheel, tmp_path, installers):
    environment = VirtualEnvironment(tmp_path / "my project", wheel, *installers)

    def get_builtin_commands():
        variables = {"ELI5_LOCAL_SERVERS": "none", "JUPYTER_CONFIG_DIR": str(tmp_path)}
        output = environment.run_python("-m", "eli5_jupyter.hosts.cli", "use", **variables)
        return output.splitlines()[-1].strip().split(" && ")

    install_command, use_command = get_builtin_commands()
    run_command(*shlex.split(install_command), cwd=tmp_path, PATH=str(Path(sys.executable).parent))
    assert get_builtin_commands() == [use_command]
