"""Runs an unchanged ONNX model in ONNX Runtime, with tamis for the nodes at which it is faster.

>>> session = tamis.onnxruntime.session("model.onnx")
>>> session.run(None, inputs)
"""

import os
import weakref
from pathlib import Path
from typing import Any, TypeAlias

import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from onnx.external_data_helper import _get_all_tensors, uses_external_data

from . import _c
from ._devices import DeviceInfo, get_device
from ._errors import InvalidError
from ._placing import Placement, place

__all__ = ["LIBRARY", "Placement", "convert", "session"]

DOMAIN = "ai.tamis"
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
# For RegisterCustomOpsLibrary, in any language.
LIBRARY = str(Path(_c.PATH).with_stem("libtamis_onnxruntime"))

Model: TypeAlias = "str | os.PathLike[str] | bytes | onnx.ModelProto"

_prepared: "weakref.WeakSet[onnxruntime.SessionOptions]" = weakref.WeakSet()


def _load(model: Model) -> onnx.ModelProto:
    """Weights in files of their own stay there."""
    if isinstance(model, onnx.ModelProto):
        return model
    try:
        loaded = onnx.load_from_string(
            bytes(model)
            if isinstance(model, bytes | bytearray | memoryview)
            else Path(model).read_bytes()
        )
    except DecodeError as error:
        raise InvalidError(
            f"the model is not in ONNX's format (for an .ort file, give its .onnx): {error}"
        ) from None
    if not loaded.HasField("graph"):
        raise InvalidError("the model is not in ONNX's format: it has no graph")
    return loaded


def convert(
    model: Model, device: str | DeviceInfo = "cpu", *, always: bool = False
) -> tuple[onnx.ModelProto, list[Placement]]:
    """A copy of the model with nodes moved to the domain ai.tamis, and which went where.

    With `always`, those that would be no faster are moved too.
    """
    selector = device if isinstance(device, str) else device.id
    # ONNX Runtime cannot infer shapes through our nodes, so the copy carries them.
    converted = onnx.shape_inference.infer_shapes(_load(model), data_prop=True)
    opset = max(
        (each.version for each in converted.opset_import if each.domain in ("", "ai.onnx")),
        default=0,
    )
    placed = list(place(converted.graph, opset, always))
    moved = [node for node, placement in placed if placement.in_tamis]
    for node in moved:
        node.domain = DOMAIN
        node.attribute.append(onnx.helper.make_attribute("device", selector))
        if node.op_type == "RoiAlign" and opset < 16:
            node.attribute.append(
                onnx.helper.make_attribute("coordinate_transformation_mode", "output_half_pixel")
            )
    if moved and all(each.domain != DOMAIN for each in converted.opset_import):
        converted.opset_import.append(onnx.helper.make_opsetid(DOMAIN, 1))
    return converted, [placement for _, placement in placed]


def _start(
    converted: onnx.ModelProto, source: Model, options: Any, keywords: dict[str, Any]
) -> Any:
    if options not in _prepared:
        options.register_custom_ops_library(LIBRARY)
        _prepared.add(options)
    has_files = any(map(uses_external_data, _get_all_tensors(converted)))
    if not has_files or not isinstance(source, str | os.PathLike):
        return onnxruntime.InferenceSession(converted.SerializeToString(), options, **keywords)
    # Left in the options, this folder would give a later model these weights.
    options.add_session_config_entry(_WEIGHTS_FOLDER, str(Path(source).absolute().parent))
    try:
        return onnxruntime.InferenceSession(converted.SerializeToString(), options, **keywords)
    finally:
        options.add_session_config_entry(_WEIGHTS_FOLDER, "")


def session(
    model: Model,
    sess_options: Any = None,
    *,
    device: str | DeviceInfo = "cpu",
    always: bool = False,
    **keywords: Any,
) -> Any:
    """An ordinary `onnxruntime.InferenceSession`, whose `placements` say which nodes went where.

    `model` is a path, its bytes or a ModelProto. The other arguments are InferenceSession's.
    """
    get_device(device)  # so that a wrong one is an error even if no node is moved
    converted, placements = convert(model, device, always=always)
    if any(each.in_tamis for each in placements):
        created = _start(converted, model, sess_options or onnxruntime.SessionOptions(), keywords)
    else:
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        created = onnxruntime.InferenceSession(source, sess_options, **keywords)
    created.placements = placements
    return created
