import pytest


@pytest.fixture(autouse=True)
def no_curves(request, monkeypatch):
    """Drawing one takes longer than a tiny run. A test with `curve` in its name gets it."""
    if "curve" not in request.node.name:
        monkeypatch.setattr("skipbo_train.run.logs.write_curve", lambda *_: None)
