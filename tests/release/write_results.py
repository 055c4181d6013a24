"""Write `tests/samples/release/results.tar.xz` with commit 1bb1491: folders that it left half done.

git worktree add ../release 1bb1491
PYTHONPATH=../release:../release/agents:../release/train python tests/release/write_results.py
"""

import contextlib
import tempfile
from pathlib import Path

import stored
from write_samples import USERS_CODE, Stopped, pack, stop_halfway, write_json

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as whole:
        with contextlib.chdir(kept):
            for name, code in USERS_CODE.items():
                Path(name).write_text(code, encoding="utf-8", newline="\n")
            Path("dice.py").write_text(
                "import random\n\ndef act(view):\n    return random.choice(view.moves[:2])\n"
            )
            expected = {}
            for work in stored.LATER_RESULTS:
                with contextlib.suppress(Stopped):
                    work(out=work.__name__, progress=stop_halfway)
                expected[work.__name__] = work(out=Path(whole, work.__name__))
            pack("results.tar.xz")
        write_json("results.json", expected)
