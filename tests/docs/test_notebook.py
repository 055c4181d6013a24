from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "train" / "examples" / "quickstart.ipynb"


@pytest.mark.notebook
def test_the_notebook_trains_evaluates_and_plots(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    check = "assert run.finished and result.agents[0].score > 0.4, result"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    folder = {"metadata": {"path": str(tmp_path)}}
    NotebookClient(notebook, timeout=1800, startup_timeout=300, resources=folder).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = [output for output in outputs if "image/png" in output.get("data", ())]
    assert len(pictures) == 3  # the table, the learning curve and the result
