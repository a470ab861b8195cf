import asyncio
import threading

from textual.app import App

from miadi_tui.items.preview import Preview
from miadi_tui.widgets import tones
from miadi_tui.widgets.preview_panel import PreviewPanel


def test_a_preview_that_is_stuck_holds_up_no_other():
    began, released = threading.Event(), threading.Event()

    def stuck():
        began.set()
        released.wait()
        return Preview("stuck", ())

    async def browse():
        async with (app := App()).run_test() as pilot:
            tones.adopt(app.get_css_variables())
            panel = PreviewPanel()
            panel.styles.height = 10
            await app.mount(panel)
            await pilot.pause()
            panel.show("pane", stuck)
            assert await asyncio.to_thread(began.wait, 30)
            panel.show("take", lambda: Preview("take", ()))
            await asyncio.wait_for(panel.caught_up.wait(), 30)
            return panel.shown.title

    try:
        assert asyncio.run(browse()) == "take"
    finally:
        released.set()
