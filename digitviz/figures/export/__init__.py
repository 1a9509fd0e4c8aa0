"""A figure outside the dashboard: in a notebook, or on paper. Both start from the markup that the dashboard shows."""
