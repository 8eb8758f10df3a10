"""An inference request's tensors, in JSON or in the binary tensor extension, as columns of plain values."""

import math
from itertools import chain
from operator import ne
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from ballast.api.bodies import check_rows, read_json
from ballast.errors import InvalidInputError, listed, quoted
from ballast.settings import Settings

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64", "FP16", "FP32", "FP64", "BYTES"
]


class Tensor(BaseModel):
    name: str = Field(description="Its name.")
    datatype: Datatype = Field(description="The protocol's name for the type of its values.")
    shape: list[Annotated[int, Field(ge=0, le=2**31)]] = Field(
        min_length=1, max_length=2, description="Its length along each axis."
    )
    data: list[Any] = Field(default=[], description="Its values, row by row.")


class TensorParameters(BaseModel):
    binary_data_size: int | None = Field(None, ge=0)


class Input(Tensor):
    parameters: TensorParameters | None = None


class Output(BaseModel):
    name: str


class Inference(BaseModel):
    id: str | None = Field(None, max_length=10_000)
    inputs: list[Input] = Field(min_length=1)
    outputs: list[Output] | None = None

    def columns(self, names: list[str], beside: str) -> dict[str, list[Any]]:
        """A lone tensor that is not one of `names` is a matrix of those columns. `beside` may come with it."""
        tensors = {own.name: own for own in self.inputs}
        if len(tensors) < len(self.inputs):
            raise InvalidInputError("inputs: two tensors have the same name. Give each once.")
        columns: dict[str, list[Any]] = {}
        if len(lone := tensors.keys() - {beside}) == 1 and lone.isdisjoint(names):
            matrix = tensors.pop(lone.pop())
            if matrix.shape[-1] != len(names):
                raise InvalidInputError(
                    f"inputs: a single matrix needs the shape [rows, {len(names)}], with the columns {listed(names)} "
                    f"in that order, and {quoted(matrix.name)} has {matrix.shape}."
                )
            columns = {name: matrix.data[place :: len(names)] for place, name in enumerate(names)}
        for name, own in tensors.items():
            if own.shape[1:] not in ([], [1]):
                raise InvalidInputError(
                    f"inputs: a column needs the shape [rows] or [rows, 1], and {quoted(name)} has {own.shape}."
                )
            columns[name] = own.data
        if len({len(own) for own in columns.values()}) > 1:
            raise InvalidInputError("inputs: the tensors differ in their number of rows.")
        return columns


def read_inference(raw: bytes, json_length: str | None, settings: Settings) -> Inference:
    if json_length is not None and not (
        json_length.isdecimal() and len(json_length) < 15 and int(json_length) <= len(raw)
    ):
        raise InvalidInputError("Inference-Header-Content-Length: give the length of the JSON that begins the body.")
    start = len(raw) if json_length is None else int(json_length)
    asked = read_json(raw[:start], Inference, settings)
    for tensor in asked.inputs:
        check_rows(tensor.shape[0], settings)
        if tensor.parameters and (size := tensor.parameters.binary_data_size) is not None:
            tensor.data, start = _unpacked(tensor, raw[start : start + size]), start + size
        elif tensor.data and all(isinstance(row, list) for row in tensor.data):
            if tensor.shape[1:] and {len(row) for row in tensor.data} != {tensor.shape[1]}:
                raise _misshapen(tensor)
            tensor.data = list(chain.from_iterable(tensor.data))
        if len(tensor.data) != math.prod(tensor.shape):
            raise _misshapen(tensor)
        if any(map(ne, tensor.data, tensor.data)):
            tensor.data = [None if own != own else own for own in tensor.data]
    return asked


def _unpacked(tensor: Tensor, raw: bytes) -> list[Any]:
    """Numbers are little-endian. Each text follows its length, in four bytes."""
    if tensor.datatype != "BYTES":
        kind = np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<")
        if len(raw) != kind.itemsize * math.prod(tensor.shape):
            raise _misshapen(tensor)
        return np.frombuffer(raw, kind).tolist()
    texts: list[str] = []
    end = 0
    while end < len(raw) and len(texts) <= math.prod(tensor.shape):
        start, end = end + 4, end + 4 + int.from_bytes(raw[end : end + 4], "little")
        try:
            texts.append(raw[start:end].decode())
        except UnicodeDecodeError:
            raise InvalidInputError(f"inputs: {quoted(tensor.name)} holds bytes that are not UTF-8 text.") from None
    if end != len(raw):
        raise _misshapen(tensor)
    return texts


def _misshapen(tensor: Tensor) -> InvalidInputError:
    return InvalidInputError(
        f"inputs: the data of {quoted(tensor.name)} does not fill its shape, {tensor.shape}, exactly."
    )
