"""Speed, memory and accuracy, measured. `make bench` runs them; docs/performance.md has the method and the results."""
