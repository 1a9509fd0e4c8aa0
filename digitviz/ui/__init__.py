"""With the pages, the only code that imports Streamlit."""
