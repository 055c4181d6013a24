"""Weights files: safetensors, with our metadata as JSON. Reading one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.files import write_atomic
from skipbo_env.kernels.state import Array

FORMAT = 1
MAX_BYTES = 2**31
MAX_WEIGHT = 10**6  # far above any trained weight, and too small to overflow a sum

Tensors = dict[str, Array]


class WeightsError(SkipBoError):
    """The file is damaged, or holds something other than what was asked for."""


def write_weights(
    path: str | os.PathLike[str], tensors: Mapping[str, Array], metadata: Mapping[str, Any]
) -> None:
    """Write atomically. `metadata` is anything that JSON holds; an agent's names its `kind`."""
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    header = {"format": FORMAT, "sha256": _digest(arrays, metadata), "metadata": metadata}
    write_atomic(path, save(arrays, {"skipbo": json.dumps(header)}))


def read_weights(path: str | os.PathLike[str]) -> tuple[Tensors, dict[str, Any]]:
    """The tensors and the metadata, exactly as they were written."""
    if not Path(path).is_file():
        raise WeightsError(f"{path}: no such file")
    if Path(path).stat().st_size > MAX_BYTES:
        raise WeightsError(f"{path} is larger than {MAX_BYTES >> 30} GB, the limit for weights")
    try:
        with safe_open(os.fspath(path), "np") as file:
            text = (file.metadata() or {}).get("skipbo")
            if text is None:
                raise WeightsError(f"{path} was not written by skipbo; use a run's own files")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        header = json.loads(text)
        if header["format"] != FORMAT:
            raise WeightsError(
                f"{path} has format {shorten(header['format'])}, and this release reads "
                f"{FORMAT}; upgrade skipbo"
            )
        metadata = header["metadata"]
        if not isinstance(metadata, dict) or header["sha256"] != _digest(tensors, metadata):
            raise ValueError("its checksum differs")
    except WeightsError:
        raise
    except OSError as error:
        raise WeightsError(f"{path} can't be read: {error.strerror or error}") from None
    except (
        *(SafetensorError, ValueError, TypeError, LookupError),
        *(AttributeError, RecursionError),
    ) as error:
        raise WeightsError(
            f"{path} is damaged, or is not a safetensors file ({shorten(str(error))}); "
            "copy it again from where it was made"
        ) from None
    return tensors, metadata


def _digest(tensors: Mapping[str, Array], metadata: Mapping[str, Any]) -> str:
    """Safetensors itself notices a cut file, but not a changed byte."""
    digest = hashlib.sha256(json.dumps(metadata).encode())
    for name, array in sorted(tensors.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
