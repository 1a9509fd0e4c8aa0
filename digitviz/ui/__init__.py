"""What the pages share. With them, the only code that imports Streamlit."""

from digitviz.ui import tuning

tuning.before_imports()
