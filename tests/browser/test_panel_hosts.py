"""The panel in hosts other than the docked tab."""

import pytest
from playwright.sync_api import expect

from tests.support.panel import get_button, wait_for_status
from tests.support.server import TOKEN

MINIMAL_PAGE = "<!doctype html><input>"
# The smallest valid host, on a page without JupyterLab's styles.
MINIMAL_HOST = """async base => {
  const load = name => import(`${base}lab/extensions/eli5-jupyter/static/${name}.js`);
  const {createPanel} = await load("panel");
  window.answered = [];
  window.newPanel = options => createPanel(
    {load, getPreferences: () => ({locale: "en"}), onAnswer: answer => answered.push(answer), ...options});
  window.createInlinePanel = () => {
    const node = document.body.appendChild(document.createElement("div"));
    return newPanel({isInline: true, dock: {node, show() {}, hide() {}}});
  };
  window.newHighlight = (text, transport) => ({text, collectContext: async () => ({text}), source: {
    kind: "widget", name: "A chart", key: text, collectContext: async () => ({context: text}), transport: {
      call: async route => route === "look" ? {facts: [], pending: false, places: {cells: {}, files: {}}}
        : {cells: {code: 0, markdown: 0, raw: 0}, chars: 4, budget: 99, omitted: {cells: 0, clipped: 0}},
      async *stream(route, {text, question}) {
        yield {event: "text", data: {text: `About ${question ?? text}.`}};
        yield {event: "done", data: {model: "mock", ms: 1, usage: {input: 0, output: 0}}};
      },
      ...transport,
  }}});
}"""


@pytest.fixture
def minimal_host(new_lab):
    page_object = new_lab()
    page_object.page.route(
        "**/minimal.html*", lambda route: route.fulfill(content_type="text/html", body=MINIMAL_PAGE)
    )
    page_object.page.request.get(f"{page_object.server.url}lab?token={TOKEN}")
    page_object.page.goto(f"{page_object.server.url}minimal.html")
    page_object.page.evaluate(MINIMAL_HOST, page_object.server.url)
    yield page_object
    assert not page_object.errors


def test_floating_panel_takes_and_restores_focus(minimal_host):
    minimal_host.page.locator("body > input").focus()
    minimal_host.page.evaluate("async () => (await newPanel()).run('explain', newHighlight('owls'))")
    minimal_host.wait_for_answer("About owls.")
    expect(minimal_host.panel).to_be_in_viewport(ratio=1)
    expect(minimal_host.input).to_be_focused()
    wait_for_status(minimal_host)
    minimal_host.page.keyboard.press("Escape")
    expect(minimal_host.panel).to_have_count(0)
    expect(minimal_host.page.locator("body > input")).to_be_focused()


def test_inline_panels_are_independent_and_store_nothing(minimal_host):
    minimal_host.page.locator("body > input").focus()
    minimal_host.page.evaluate("""async () => {
      (await createInlinePanel()).run("explain", newHighlight("owls"));
      (await createInlinePanel()).ask(newHighlight("bats").source, "bats");
    }""")
    expect(minimal_host.answers).to_have_text(["About owls.", "About bats."])
    expect(minimal_host.page.locator("body > input")).to_be_focused()
    expect(get_button(minimal_host, "Close")).to_have_count(0)
    minimal_host.input.first.fill("wings")
    minimal_host.input.first.press("Enter")
    expect(minimal_host.answers).to_have_text(["About owls.", "About wings.", "About bats."])
    assert minimal_host.page.evaluate("localStorage.length") == 0
    expected = {"action": "explain", "text": "owls", "question": "wings", "markdown": "About wings."}
    assert minimal_host.page.evaluate("answered.at(-1)") == expected


def test_widget_in_shadow_root_is_styled(minimal_host):
    minimal_host.page.evaluate(
        """async base => {
      const load = name => import(`${base}lab/extensions/eli5-jupyter/static/${name}.js`);
      const traits = {_options: {}, content: {text: "Owls hunt at night."}}, {signal} = new AbortController();
      const model = {get: name => traits[name], on() {}, off() {}, send() {}};
      const root = document.body.appendChild(document.createElement("div")).attachShadow({mode: "open"});
      const render = (await load("widget")).start({model, load, closed: signal});
      render(root.appendChild(document.createElement("div")), signal);
    }""",
        minimal_host.server.url,
    )
    expect(minimal_host.page.locator(".eli5-widget")).to_have_css("display", "flex")
    expect(minimal_host.panel).to_have_css("display", "flex")


def test_request_is_sent_before_rendering(minimal_host):
    minimal_host.page.evaluate("""async () => (await newPanel())
      .run("explain", newHighlight("owls", {async *stream() {
      // A real transport takes several microtasks to reach `fetch`.
      for (let index = 0; index < 50; index++) await null;
      yield {event: "text", data: {text: `Panels drawn: ${document.querySelectorAll(".eli5-panel").length}`}};
    }}))""")
    minimal_host.wait_for_answer("Panels drawn: 0")


def test_later_call_supersedes_pending_thread(minimal_host):
    minimal_host.page.evaluate("""async () => {
      const [closed, asked] = [await newPanel(), await newPanel()];
      closed.run("explain", newHighlight("owls"));
      closed.close();
      asked.run("explain", newHighlight("bats"));
      asked.ask(newHighlight("bats").source, "all");
      await new Promise(requestAnimationFrame);
    }""")
    expect(minimal_host.panel).to_have_count(1)
    minimal_host.wait_for_answer("About all.")


def test_prepared_facts_are_fetched_once_and_completed_later(minimal_host):
    minimal_host.page.evaluate("""async () => {
      window.lookRequests = [];
      const gate = new Promise(release => window.release = release), places = {cells: {}, files: {}};
      const highlight = newHighlight("owls", {async call(route, {quick}) {
        lookRequests.push(quick);
        if (!quick) await gate;
        const texts = quick ? ["Quick"] : ["Quick", "Slow"];
        return {facts: texts.map(text => ({text, role: "context", locations: []})), pending: quick, places};
      }});
      const panel = await newPanel();
      panel.prepare(highlight);
      panel.run("explain", highlight);
    }""")
    facts = minimal_host.panel.locator(".eli5-facts")
    expect(facts).to_have_text("FactsQuick Looking for more…")
    minimal_host.page.evaluate("release()")
    expect(facts).to_have_text("FactsQuick Slow")
    assert minimal_host.page.evaluate("lookRequests") == [True, False]


def test_progress_and_metadata_labels(minimal_host):
    minimal_host.page.evaluate("""async () => (await newPanel())
      .run("explain", newHighlight("owls", {async *stream() {
      yield {event: "meta", data: {model: "tiny", cached: true, builtin: true, small: true}};
      yield {event: "progress", data: {text: "Downloading", fraction: 0.4}};
      await new Promise(release => window.release = release);
      yield {event: "text", data: {text: "Birds."}};
      yield {event: "done", data: {model: "tiny", cached: true, ms: 1, usage: {input: 0, output: 0}}};
    }}))""")
    expect(minimal_host.panel.get_by_role("progressbar", name="Downloading")).to_have_js_property(
        "value", 0.4
    )
    minimal_host.page.evaluate("release()")
    expect(wait_for_status(minimal_host)).to_contain_text(
        "built-in model · on this computer · replayed from memory · small model"
    )
    expect(minimal_host.panel.get_by_role("progressbar")).to_have_count(0)


def test_visitor_is_not_offered_settings(minimal_host):
    minimal_host.page.evaluate("""async () => {
      const highlight = newHighlight("owls", {async *stream() {
        yield {event: "trace", data: {tool: "read_file", target: "a.csv", ok: false, reason: "DATA_ROWS"}};
        throw {status: 503, message: "No model is set."};
      }});
      (await newPanel({isVisitor: true})).run("explain", highlight);
    }""")
    expect(wait_for_status(minimal_host, "failed")).to_contain_text("No model is set.")
    expect(minimal_host.panel).not_to_contain_text("Allow rows")
    expect(minimal_host.panel).not_to_contain_text("Choose a model")
