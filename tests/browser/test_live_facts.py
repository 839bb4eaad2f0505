"""Runtime values from a real kernel in the facts card."""

from playwright.sync_api import expect

LOAD_EXTENSION = "%load_ext eli5_jupyter"


def test_closest_match_is_in_facts_card_and_first_request(lab, provider):
    lab.open_notebook([LOAD_EXTENSION, "sales = dict(revenue=3)", "sales['Revenue']"], kernel="python3")
    for number in (1, 2, 3):
        lab.run_cell(number)
    state_expression = "(get_ipython().execution_count, sorted(globals()), len(In))"
    initial_state, file = lab.evaluate_in_kernel(state_expression), lab.save()
    lab.ask("KeyError", lab.get_output(3))
    lab.wait_for_answer()
    expect(lab.page.locator(".eli5-facts")).to_contain_text(
        "sales has no key 'Revenue'. It has a key 'revenue'."
    )
    assert "It has a key `'revenue'`" in str(provider.requests[0])
    assert (lab.evaluate_in_kernel(state_expression), lab.is_dirty(), lab.save()) == (
        initial_state,
        False,
        file,
    )


def test_runtime_values_are_read_while_kernel_is_busy(lab):
    setup_code = "import os, time\nstep = 6 * 7\nprint('waiting', flush=True)\n"
    lab.open_notebook(
        [LOAD_EXTENSION, f"{setup_code}while not os.path.exists('gate'):\n    time.sleep(0.05)"],
        kernel="python3",
    )
    lab.run_cell(1)
    lab.run_cell(2, wait=False)
    expect(lab.get_output(2)).to_contain_text("waiting")
    lab.ask("step", lab.get_editor(2))
    lab.wait_for_answer()
    expect(lab.page.locator(".eli5-facts")).to_contain_text("step is 42")
    assert lab.evaluate_in_panel("panel.sessionContext.session.kernel.status") == "busy"
    (lab.file.parent / "gate").touch()
    lab.wait_for_kernel("idle")
    assert [output["text"] for output in lab.get_cells()[1]["outputs"]] == ["waiting\n"]
