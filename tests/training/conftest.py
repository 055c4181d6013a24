import pytest


@pytest.fixture(autouse=True)
def no_curves(request):
    """Drawing one takes longer than a tiny run. A test with `curve` in its name gets it."""
    if "curve" not in request.node.name:
        request.getfixturevalue("few_pictures")
