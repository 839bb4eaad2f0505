"""A page object for JupyterLab and Notebook 7.

lab.open_notebook(["total = 6 * 7", "print('total', total)"], run=True)
lab.ask("total 42", lab.get_output(2))
lab.wait_for_answer("A plain answer.")
"""

import json
from uuid import uuid4

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect

from tests.support.browser import PageObject
from tests.support.server import TOKEN, Server

markdown_cell = new_markdown_cell
DIVISION_ERROR = new_output(
    "error",
    ename="ZeroDivisionError",
    evalue="division by zero",
    traceback=["ZeroDivisionError: division by zero"],
)
CURRENT_WIDGET_JS = "jupyterapp.shell.currentWidget"
TEST_LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}


def code_cell(source, *outputs):
    """Return a code cell with saved `outputs`. A string becomes a stream output."""
    outputs = [new_output("stream", text=output) if isinstance(output, str) else output for output in outputs]
    return new_code_cell(source, outputs=outputs, execution_count=1 if outputs else None)


def create_lab_server(directory, *arguments, **options):
    """Return a `Server` for JupyterLab and Notebook 7, whose pages expose `window.jupyterapp`."""
    expose_arguments = [f"--{app}.expose_app_in_browser=True" for app in ("LabApp", "JupyterNotebookApp")]
    server = Server(directory, *expose_arguments, *arguments, module="jupyterlab", **options)
    for plugin, values in TEST_LAB_SETTINGS.items():
        path = server.home / f".jupyter/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    return server


class Lab(PageObject):
    """Cell numbers are 1-based, as in the user interface."""

    def __init__(self, page, server):
        super().__init__(page)
        self.server = server
        self.path = None  # the last opened notebook, relative to the server's root directory

    def start(self):
        """Open JupyterLab in a new workspace."""
        self.page.goto(f"{self.server.url}lab/workspaces/{uuid4().hex}?token={TOKEN}")
        self._wait_for_app()
        return self

    def reload(self):
        self.page.reload()
        self._wait_for_app()

    def _wait_for_app(self):
        self.page.wait_for_function("window.jupyterapp?.restored.then(() => true)", timeout=90_000)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def write_notebook(self, cells, path=None, kernel="python3"):
        """Write a notebook to `path`, by default in a new directory. A string in `cells` is a code cell."""
        self.path = path or f"{uuid4().hex[:8]}/notes.ipynb"
        notebook = new_notebook(cells=[code_cell(cell) if isinstance(cell, str) else cell for cell in cells])
        notebook.metadata.kernelspec = {"name": kernel, "display_name": kernel}
        self.file.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, self.file)

    @property
    def file(self):
        return self.server.root / self.path

    def open_notebook(self, cells, *, run=False, kernel=None, path=None):
        """Write a notebook and open it. A kernel starts only if `run` or `kernel` is set."""
        self.write_notebook(cells, path, kernel or "python3")
        starts_kernel = bool(run or kernel)
        preference = {"shouldStart": starts_kernel, "canStart": starts_kernel}
        self.execute_command("docmanager:open", path=self.path, kernelPreference=preference)
        self._wait_for_notebook(starts_kernel, run)

    def open_in_notebook7(self, cells, *, run=False):
        self.write_notebook(cells)
        self.page.goto(f"{self.server.url}notebooks/{self.path}?token={TOKEN}")
        self._wait_for_app()
        self._wait_for_notebook(True, run)

    def open_console(self):
        """Open a console with a Python kernel, and return its locator."""
        self.execute_command("console:create", kernelPreference={"name": "python3"})
        self.wait_for_kernel("idle")
        return self.page.locator(".jp-CodeConsole")

    def type_in_console(self, text):
        self.page.locator(".jp-CodeConsole-promptCell .cm-content").click()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Shift+Enter")

    def _wait_for_notebook(self, has_kernel, run):
        self.page.wait_for_function(
            f"path => {CURRENT_WIDGET_JS}?.context?.path === path && {CURRENT_WIDGET_JS}.isRevealed",
            arg=self.path,
        )
        if has_kernel:
            self.wait_for_kernel("idle")
        if run:
            self.execute_command("notebook:run-all-cells")

    def wait_for_kernel(self, status):
        kernel = f"{CURRENT_WIDGET_JS}.sessionContext.session?.kernel"
        self.page.wait_for_function(f"status => {kernel}?.status === status", arg=status, timeout=90_000)

    def execute_command(self, name, **arguments):
        """Execute the JupyterLab command `name` and wait for it to finish."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }"
        self.page.evaluate(script, [name, arguments])

    def evaluate_in_panel(self, expression):
        """Evaluate the JavaScript `expression`, with `panel` bound to the current notebook."""
        return self.page.evaluate(
            f"async () => {{ const panel = {CURRENT_WIDGET_JS}; return {expression}; }}"
        )

    def activate_cell(self, cell_number):
        self.evaluate_in_panel(f"panel.content.activeCellIndex = {cell_number - 1}")

    def run_cell(self, cell_number, *, wait=True):
        self.activate_cell(cell_number)
        if wait:
            self.execute_command("notebook:run-cell")
        else:
            self.page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
            self.wait_for_kernel("busy")

    def evaluate_in_kernel(self, expression):
        """Return the repr of `expression` in the kernel, without changing its execution count or history."""
        request = json.dumps({"code": "", "silent": True, "user_expressions": {"result": expression}})
        reply = self.evaluate_in_panel(
            f"await panel.sessionContext.session.kernel.requestExecute({request}).done"
        )
        return reply["content"]["user_expressions"]["result"]["data"]["text/plain"]

    def get_cell(self, cell_number):
        notebook = self.page.locator(f"[id='{self.evaluate_in_panel('panel.id')}']")
        return notebook.locator(f".jp-Cell[data-windowed-list-index='{cell_number - 1}']")

    def get_editor(self, cell_number):
        return self.get_cell(cell_number).locator(".cm-content")

    def get_rendered_markdown(self, cell_number):
        return self.get_cell(cell_number).locator(".jp-MarkdownOutput")

    def get_output(self, cell_number, index=0):
        return self.get_cell(cell_number).locator(".jp-OutputArea-output").nth(index)

    def get_cells(self):
        """Return the notebook model's cells as nbformat dictionaries."""
        return self.evaluate_in_panel("panel.model.toJSON().cells")

    def get_sources(self):
        return [cell["source"] for cell in self.get_cells()]

    def is_dirty(self):
        return self.evaluate_in_panel("panel.model.dirty")

    def save(self):
        """Save the notebook and return the file's bytes."""
        self.evaluate_in_panel("await panel.context.save()")
        return self.file.read_bytes()

    def reset(self):
        """Close all documents and sessions, restoring the state after `start`."""
        self.page.evaluate("""async () => {
          window.eli5?.close();
          getSelection().removeAllRanges();
          document.querySelector(".jp-Dialog-button")?.click(); // an open dialog would fail every later test
          for (const widget of [...jupyterapp.shell.widgets("main")]) {
            if (widget.context) widget.context.model.dirty = false;
            if (!widget.id.startsWith("launcher")) widget.dispose();
          }
          await jupyterapp.serviceManager.sessions.shutdownAll();
        }""")
        self.errors.clear()
