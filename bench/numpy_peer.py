"""The workloads for which NumPy has a function."""

import numpy as np
from peers import Peer, Run
from workloads import Array, Inputs, Workload


def topk(x: Array, k: int, axis: int) -> Inputs:
    if k == 1:
        indices = x.argmax(axis, keepdims=True)
    elif k == x.shape[axis]:
        indices = np.flip(x.argsort(axis), axis)
    else:
        indices = x.argpartition(-k, axis).take(np.arange(-k, 0), axis)
        order = np.flip(np.take_along_axis(x, indices, axis).argsort(axis), axis)
        indices = np.take_along_axis(indices, order, axis)
    return {"values": np.take_along_axis(x, indices, axis)}


def prepare(workload: Workload, inputs: Inputs) -> Run | None:
    attrs, axis = workload.attrs, workload.attrs.get("axis", 0)
    match workload.op:
        case "topk":
            return lambda: topk(inputs["x"], attrs["k"], axis)
        case "gather":
            return lambda: {"y": inputs["x"].take(inputs["indices"], axis)}
        case "gather_elements":
            return lambda: {"y": np.take_along_axis(inputs["x"], inputs["indices"], axis)}
        case "gather_nd":
            return lambda: {"y": inputs["x"][tuple(np.moveaxis(inputs["indices"], -1, 0))]}
        case "avg_pool" if attrs.get("output_size") == [1, 1] and "layout" not in attrs:
            return lambda: {"y": inputs["x"].mean((2, 3), keepdims=True)}
    return None


ON_CPU = Peer("NumPy", np.__version__, prepare)
