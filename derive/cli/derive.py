"""`provenfit derive`."""

import argparse

from derive.errors import DeriveError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help='linear in its parameters: "a + b*sin(x) + c*x^2"'
    )
    parser.add_argument(
        "--variables",
        metavar="NAMES",
        help="the names that are data, such as t,p (default: t, T, u, v, x, X, y, z, x1, ...)",
    )
    parser.add_argument("--weights", action="store_true", help="weigh each squared residual by w")
    parser.add_argument(
        "--ridge", action="store_true", help="penalise every parameter but the intercept"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--format",
        choices=["text", "markdown", "latex"],
        default="text",
        help="how to show the steps",
    )
    output.add_argument(
        "--emit", choices=["numpy", "c", "js"], help="print only code that fits the model"
    )
    parser.add_argument(
        "--prefix", default="fit", metavar="NAME", help="what the names in C start with (fit)"
    )


def run(args: argparse.Namespace) -> int:
    from derive.models import model

    if args.prefix != "fit" and not args.emit:
        raise DeriveError("--prefix needs --emit c")
    variables = args.variables and args.variables.replace(",", " ").split()
    derived = model(args.model, variables=variables, weights=args.weights, ridge=args.ridge)
    if args.emit or args.format != "text":
        if args.emit:
            print(derived.code(args.emit, prefix=args.prefix), end="")
        else:
            print(derived.notes(args.format), end="")
        return 0

    from derive import display
    from derive.cli.show import console, show

    out, theorems = console(), derived.theorems
    out.print(f"Least squares for {derived.description}", style="bold")
    data = ", ".join(map(str, [*derived.variables, derived.response.base]))
    out.print(f"Parameters: {', '.join(map(str, derived.parameters))}. Data: {data}.")
    *_, loss = display.definitions([derived.loss(*derived.parameters)])
    out.print(f"Loss: {display.text(loss)}")
    for theorem in theorems:
        out.print("\n")
        show(out, theorem, [])
    return 0
