"""What the pages share. With them, the only code that imports Streamlit."""
