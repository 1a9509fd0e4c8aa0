"""Files from a browser. They are read once, and then the server lets go of them."""

from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def key() -> str:
    """The key of the widget that takes the next file."""
    return f"upload-{st.session_state.get('uploads', 0)}"


def release(*files: UploadedFile) -> None:
    """Empty the widget. Streamlit would otherwise hold every file until its visitor leaves."""
    context: Any = get_script_run_ctx()
    for file in files:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    st.session_state.uploads = st.session_state.get("uploads", 0) + 1
