"""The shipped weights, and the loader for them or for a user's own model folder.

`open/` is a complete set made from rendered data alone. The files beside this module were trained
on research images, and take their place in the default set. A user's folder holds any of the same
names; those it lacks come from the default set.
"""

import hashlib
import zipfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isoquality._util.files import write_atomically
from isoquality.errors import ModelError
from isoquality.imaging.geometry import Floats

FORMAT_VERSION = 1
VERSION_KEY = "isoquality_format"
OPEN = "open"
_RESEARCH = Path(__file__).parent
OPEN_FOLDER = _RESEARCH / OPEN


def model_files(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.glob("*") if path.suffix in (".onnx", ".npz")}


def _check_version(path: Path, version: object) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise ModelError(f"{path}: model format {version}; this release reads {FORMAT_VERSION}")


class Network:
    """An ONNX network with one input, run on the calling thread; safe to share."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"{path}: not a usable ONNX model: {error}") from error
        _check_version(path, self._session.get_modelmeta().custom_metadata_map.get(VERSION_KEY))
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: Floats) -> list[Floats]:
        outputs: list[Floats] = self._session.run(None, {self._input: batch})
        return outputs


class Models:
    """The shipped weights, with any of your own in their place.

    Parameters
    ----------
    folder : path or "open", optional
        Holds any of the shipped file names, as `isoquality train` writes them. The string "open"
        selects the weights that were trained on rendered eyes alone.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        folder = OPEN_FOLDER if folder == OPEN else folder
        self.folder = None if folder is None else Path(folder).absolute()
        self._paths = model_files(OPEN_FOLDER) | model_files(_RESEARCH)
        if folder is not None:
            own = model_files(Path(folder))
            if not own:
                raise ModelError(f"{folder}: no such folder, or it holds no .onnx or .npz model")
            if unknown := sorted(own.keys() - self._paths.keys()):
                known = ", ".join(sorted(self._paths))
                raise ModelError(f"{own[unknown[0]]}: not the name of a model; these are: {known}")
            self._paths |= own

    @property
    def version(self) -> str:
        """A digest of the weights in use."""
        digest = hashlib.sha256()
        for name in sorted(self._paths):
            digest.update(self._paths[name].read_bytes())
        return digest.hexdigest()[:12]

    def network(self, name: str) -> Network:
        """Load a network.

        Parameters
        ----------
        name : str
            The file's name without ".onnx".

        Returns
        -------
        Network
            A function from a batch to the network's outputs.
        """
        return Network(self._paths[f"{name}.onnx"])

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """Load a model that is stored as arrays.

        Parameters
        ----------
        name : str
            The file's name without ".npz".

        Returns
        -------
        dict of str to ndarray
            The stored arrays.
        """
        path = self._paths[f"{name}.npz"]
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(f"{path}: not a usable .npz model: {error}") from error
        _check_version(path, arrays.pop(VERSION_KEY, None))
        return arrays


def save_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write a model that `Models.arrays` reads."""
    content = BytesIO()
    stamped: dict[str, Any] = {**arrays, VERSION_KEY: FORMAT_VERSION}
    np.savez_compressed(content, **stamped)
    write_atomically(path, content.getvalue(), private=False)
