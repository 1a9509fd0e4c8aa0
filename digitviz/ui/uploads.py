"""Files from a browser. They leave Streamlit's widget at once, for the visitor's own things."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from digitviz.ui import browser, visitors
from digitviz.ui.browser import show

from digitviz.errors import UserError
from digitviz.figures.toolkit.markup import notice
from digitviz.server.internals import release_upload

type Files = dict[str, bytes]


def receive(
    name: str, widget: Callable[..., Any], megabytes: int, take: Callable[[Files], Any], drop: bool = False
) -> Any:
    """Show a widget for files. The visitor keeps what `take` makes of them, under `name`, and that is given back.

    If the files are refused, a notice says why. `drop` then lets go of what they were meant to replace.
    """
    visitor, refusal = visitors.current(), f"{name} refused"

    def refuse(words: str) -> None:
        visitor.keep(refusal, words)
        if drop:
            visitor.keep(name, None)

    # Streamlit would turn such a file away with nothing but an icon, so the browser reports it instead.
    browser.on("too large", lambda file: refuse(f"{file[:80]} is over the browser's limit of {megabytes} MB."))
    if given := widget(key=f"upload-{megabytes}mb-{st.session_state.setdefault('uploads', 0)}"):
        files = given if isinstance(given, list) else [given]
        try:
            visitor.keep(name, take({file.name: file.getvalue() for file in files}))
            visitor.keep(refusal, None)
        except UserError as error:
            refuse(str(error))
        for file in files:
            release_upload(file.file_id)
        st.session_state.uploads += 1
        st.rerun()
    show(refusal, refusal in visitor.things and notice(visitor.things[refusal]))
    return visitor.things.get(name)
