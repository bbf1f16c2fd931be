"""A call of each generated file, in each language, with what it gives."""

import json
from typing import Any

import numpy as np

from derive.models import Model
from sitegen import femur

SIZE = 5


def _arguments(model: Model) -> dict[str, Any]:
    x = femur.X[:SIZE].tolist()
    if len(model.variables) > 1:
        x = [[length, age] for length, age in zip(x, [31, 25, 48, 60, 19], strict=True)]
    arguments = {"x": x, "y": femur.Y[:SIZE].tolist()}
    if model.weighted:
        arguments["w"] = [1, 2, 1, 2, 1]
    if model.ridge:
        arguments["ridge"] = 0.5
    return arguments


def _result(model: Model) -> str:
    module: dict[str, Any] = {}
    exec(model.code("numpy"), module)
    pairs = zip(model.parameters, module["fit"](**_arguments(model)), strict=True)
    return ", ".join(f"{name} = {value:.6g}" for name, value in pairs)


def _c(model: Model) -> str:
    arguments, count = _arguments(model), len(model.parameters)
    ridge = [str(arguments.pop("ridge"))] if model.ridge else []
    arrays = [
        f"  const double {name}[] = {{{', '.join(map(str, np.ravel(values)))}}};"
        for name, values in arguments.items()
    ]
    call = ", ".join([*arguments, str(SIZE), *ridge, "coef"])
    return "\n".join(
        [
            "#include <stdio.h>\n\nint main(void) {",
            *arrays,
            f"  double coef[{count}];",
            f"  if (fit({call}) != FIT_OK) return 1;",
            f'  for (int j = 0; j < {count}; j++) printf("%g\\n", coef[j]);',
            f"}} // {_result(model)}",
        ]
    )


def example(model: Model, language: str) -> str:
    """Lines to add at the end of the file."""
    if language == "c":
        return _c(model)
    arguments = _arguments(model)
    lines = [f"{name} = {json.dumps(value)}" for name, value in arguments.items()]
    call = f"fit({', '.join(arguments)})"
    if language == "js":
        lines = [f"const {line};" for line in lines]
        return "\n".join([*lines, f"console.log({call}); // {_result(model)}"])
    return "\n".join([*lines, f"print({call})  # {_result(model)}"])
