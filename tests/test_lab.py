"""The starter lab, run in a kernel of its own."""

import re

import nbformat
from nbclient import NotebookClient

import digitviz
from digitviz.datasets import APP


def test_the_lab_runs_twice_and_teaches_what_it_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(APP))
    lab = nbformat.read(APP / "docs/lab.ipynb", 4)
    code = [cell for cell in lab.cells if cell.cell_type == "code"]
    lab.cells.append(nbformat.v4.new_code_cell(code[-1].source + "\nimport sys\nassert 'streamlit' not in sys.modules"))
    NotebookClient(lab, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    figures = [output.data["text/html"] for output in outputs if "text/html" in output.get("data", {})]
    assert len(figures) == 12 and max(map(len, figures)) < 1_400_000
    said = " ".join(output.get("text") or output.data["text/plain"] for output in outputs)
    natural, confused, restored, stored = (int(count.replace(",", "")) for count in re.findall(r"Reads ([\d,]+)", said))
    assert stored == natural > 9600 and confused < 2500 and abs(restored - natural) < 100
    assert any(f"retrained reads <b>{restored:,} of" in figure for figure in figures)
    assert digitviz.load("lab").epochs == [0, 1, 2, 3, 4] and (tmp_path / "units.pdf").exists()
