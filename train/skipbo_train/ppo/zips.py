"""Reads the policy from a model that SB3 saved, under any version of Python.

`MaskablePPO.load` would reseed the global generators, and unpickle the schedules. Those may be
bytecode, which another version of Python crashes on.
"""

import base64
import json
import platform
import re
import zipfile
from pathlib import Path
from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from skipbo_agents.errors import describe
from skipbo_agents.loading import AgentError
from skipbo_train.ppo.plug_ins import blank_policy
from skipbo_train.ppo.policy import MovePolicy

_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "_last_obs")
_BYTECODE = re.compile(rb"cloudpickle.*CodeType", re.DOTALL)


def read_policy(path: Path) -> tuple[MaskableActorCriticPolicy, Any]:
    """The policy, and the last observations of its training, if it had any."""
    try:
        return _read(path)
    except AgentError:
        raise
    except Exception as error:
        raise AgentError(
            f"{path} can't be loaded as a MaskablePPO model: {describe(error)}"
        ) from error


def _read(path: Path) -> tuple[MaskableActorCriticPolicy, Any]:
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(archive.read("data"))
        listed = "system_info.txt" in archive.namelist()
        system = archive.read("system_info.txt").decode(errors="replace") if listed else ""
    _refuse_foreign_bytecode(path, stored, system)
    skipped = dict.fromkeys(stored.keys() - set(_NEEDED))
    data, parameters, _ = load_from_zip_file(path, custom_objects=skipped, device="cpu")
    assert data is not None
    if lost := [key for key in _NEEDED if key in stored and key not in data]:
        raise ValueError(f"its {lost[0]} names code that is not here")
    kind = data["policy_class"]
    saved: Any = parameters["policy"]
    tensors = {name.removeprefix("_orig_mod."): saved[name] for name in saved}  # of torch.compile
    if not issubclass(kind, MaskableActorCriticPolicy):
        raise ValueError(f"{kind.__name__} knows no action masks")
    unused = ["device"]
    if kind is MovePolicy:  # an older one took a features extractor, and never called it
        unused += ["features_extractor_class", "features_extractor_kwargs"]
        tensors = {name: tensors[name] for name in tensors if "features_extractor." not in name}
    arguments = {key: value for key, value in data["policy_kwargs"].items() if key not in unused}
    policy = blank_policy(kind, data["observation_space"], arguments)
    policy.load_state_dict(tensors)
    return policy, data.get("_last_obs")


def _refuse_foreign_bytecode(path: Path, stored: dict[str, Any], system: str) -> None:
    saved = re.search(r"Python: (\d+\.\d+)", system)
    if saved is None or saved[1].split(".") == list(platform.python_version_tuple()[:2]):
        return
    for key in _NEEDED:
        pickled = stored[key].get(":serialized:", "") if isinstance(stored.get(key), dict) else ""
        if _BYTECODE.search(base64.b64decode(pickled)):
            raise AgentError(
                f"{path} holds its {key} as bytecode of Python {saved[1]}, which this Python can't "
                f"run; load it with Python {saved[1]}. To make a model portable, define its "
                "classes and functions in a module, not in the script that trains"
            )
