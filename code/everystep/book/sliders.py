"""Sliders for a reader with a kernel, and a still figure for everyone else."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

Range = tuple[float, float] | tuple[float, float, float] | list[Any]


def slider(function: Callable[..., object], /, **ranges: Range) -> None:
    """Show what a function draws, with a control for each named parameter.

    A range is (low, high) or (low, high, step) for a slider, or a list of values to choose from.
    The controls start at the function's defaults. Where nobody could move them, in the static book
    and under nbval, the function runs once at those defaults.
    """
    defaults = _defaults(function, ranges)
    if _someone_is_watching():
        _interact(function, ranges, defaults)
    else:
        _draw(function, defaults)


def _defaults(function: Callable[..., object], ranges: Mapping[str, Range]) -> dict[str, Any]:
    """Each parameter's default. A still run checks the ranges too, so that CI sees a bad one."""
    parameters = inspect.signature(function).parameters
    defaults = {}
    for name, values in ranges.items():
        if name not in parameters or parameters[name].default is inspect.Parameter.empty:
            raise ValueError(f"the function needs a parameter {name} with a default value")
        if not isinstance(values, list) and not (
            isinstance(values, tuple) and len(values) in (2, 3)
        ):
            raise ValueError(f"{name} must be (low, high), (low, high, step) or a list")
        default = defaults[name] = parameters[name].default
        if not (default in values if isinstance(values, list) else _between(default, values)):
            raise ValueError(f"the default {name}={default!r} is outside {values}")
    return defaults


def _between(value: float, limits: tuple[float, ...]) -> bool:
    return limits[0] <= value <= limits[1]


def _someone_is_watching() -> bool:
    """A page or JupyterLab lets the kernel ask for input; nbval and the build do not."""
    from IPython.core.getipython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and bool(kernel.get_parent()["content"].get("allow_stdin"))


def _draw(function: Callable[..., object], values: Mapping[str, Any]) -> None:
    import matplotlib.pyplot as plt
    from IPython.display import display
    from matplotlib.figure import FigureBase

    result = function(**values)
    if result is not None and not (isinstance(result, FigureBase) and plt.get_fignums()):
        display(result)
    plt.show()


def _interact(
    function: Callable[..., object], ranges: Mapping[str, Range], defaults: Mapping[str, Any]
) -> None:
    import ipywidgets
    from IPython.display import display

    controls = {name: _control(name, ranges[name], defaults[name]) for name in ranges}
    figure = ipywidgets.interactive_output(lambda **values: _draw(function, values), controls)
    display(ipywidgets.VBox([*controls.values(), figure]))


def _control(name: str, values: Range, default: Any) -> Any:
    import ipywidgets

    common = {"value": default, "description": name, "style": {"description_width": "initial"}}
    if isinstance(values, list):
        if all(isinstance(value, str | bool) for value in values):
            return ipywidgets.Dropdown(options=values, **common)
        return ipywidgets.SelectionSlider(options=values, continuous_update=False, **common)
    low, high, *given = values
    common |= {"min": low, "max": high, "continuous_update": False}
    if all(isinstance(number, int) for number in (*values, default)):
        return ipywidgets.IntSlider(step=given[0] if given else 1, **common)
    step = given[0] if given else (high - low) / 100
    return ipywidgets.FloatSlider(step=step, readout_format=".3g", **common)
