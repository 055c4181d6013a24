"""Every public name, argument, recipe key, flag and route, one on each line.

`released.txt` is what the release offered, and never changes. `added.txt` is what has come since.
After you add to the public interface on purpose, rewrite it:

    python tests/release/public_names.py
"""

import ast
import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import gymnasium
import typer

RELEASED, ADDED = (Path(__file__).with_name(name) for name in ("released.txt", "added.txt"))
PACKAGES = ("skipbo_env", "skipbo_agents", "skipbo_train", "skipbo_cli")
# What the manual, the examples and saved .zip models import, apart from the packages' `__all__`.
OTHER_PATHS = {
    "skipbo_env.records": ("Record", "Result", "read_records", "write_records"),
    "skipbo_env.render": ("render_image", "render_text"),
    "skipbo_agents.bots.greedy": ("Greedy",),
    "skipbo_agents.champion": ("join",),
    "skipbo_agents.weights": ("read_weights",),
    "skipbo_train.ppo.buffer": ("LeanBuffer",),
    "skipbo_train.ppo.policy": ("MovePolicy",),
    "skipbo_cli.main": ("main",),
}
# Users read these and never make one, so their constructors are not public.
ONLY_RETURNED = {
    *("View", "Step", "VersusStep", "Evaluation", "AgentResult", "Tournament", "Benchmark"),
    *("Blunder", "Decision", "GameAnalysis", "Line", "PlayerAnalysis", "PositionAnalysis"),
    *("TurnAnalysis", "Progress", "Run", "Sweep"),
}
AGENT_MEMBERS = {
    *("act", "act_batch", "advise", "name", "observation", "pad_seats", "reset", "rollout"),
    *("initial_state", "value"),
}
_SPECIAL = ("__len__", "__getitem__", "__setitem__", "__iter__", "__fspath__", "__index__")


def current():
    lines = {*_python(), *_objects(), *_commands(), *_routes()}
    return sorted(lines, key=lambda line: (line.startswith(("skipbo ", "route ")), line))


def read(path):
    return path.read_text(encoding="utf-8").splitlines()


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def added(now):
    released = set(read(RELEASED))
    return [line for line in now if line not in released]


def broken(promised, now):
    """The promised lines that a program could no longer rely on, each with what took its place."""
    calls = dict(filter(None, map(_as_call, now)))
    for line in sorted(set(promised) - set(now)):
        name, arguments = _as_call(line) or (line, None)
        if " requires " in line:  # asking for less breaks nothing
            continue
        if name not in calls:
            yield f"{line} is gone"
        elif arguments is not None and not _accepts(calls[name], arguments):
            yield f"{line} is now {name}({calls[name]})"
    for line in sorted(set(now) - set(promised)):
        command, required, _ = line.partition(" requires ")
        if required and command in promised:
            yield f"{line}, and did not before"


def _as_call(line):
    name, bracket, arguments = line.partition("(")
    return (name, arguments[:-1]) if bracket and " " not in name else None


def _accepts(new, old):
    """Whether every call that the old arguments allowed means the same with the new ones."""
    (old_order, old_defaults, old_rest), (order, defaults, rest) = _parse(old), _parse(new)
    return (
        order[: len(old_order)] == old_order
        and old_rest <= rest
        and all(name in defaults for name in old_defaults)
        and all(defaults[name] == value for name, value in old_defaults.items() if value)
        and all(value or name in old_defaults for name, value in defaults.items())
    )


def _parse(arguments):
    """The positional names, each name's default or None, and which of * and ** it takes."""
    parsed = ast.parse(f"def f({arguments}): ...").body[0].args
    order = [argument.arg for argument in parsed.posonlyargs + parsed.args]
    names = order + [argument.arg for argument in parsed.kwonlyargs]
    values = [None] * (len(order) - len(parsed.defaults)) + parsed.defaults + parsed.kw_defaults
    defaults = {n: value and ast.unparse(value) for n, value in zip(names, values, strict=True)}
    return order, defaults, {kind for kind in ("vararg", "kwarg") if getattr(parsed, kind)}


def _python():
    exported = dict(OTHER_PATHS)
    for package in PACKAGES:
        found = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
        for module in (package, *(each.name for each in found if each.ispkg)):
            if "._" not in module:
                names = getattr(import_module(module), "__all__", ())
                exported[module] = (*exported.get(module, ()), *names)
    for module, names in exported.items():
        for name in names:
            if (value := getattr(import_module(module), name, None)) is not None:
                yield from _describe(f"{module}.{name}", value)


def _describe(path, value):
    if not inspect.isclass(value):
        yield _call(path, value) if inspect.isroutine(value) else path
    elif issubclass(value, BaseException):
        bases = [base for base in value.__mro__[1:-2] if base is not Exception]
        yield from (f"{path} is caught as {base.__name__}" for base in bases)
    elif hasattr(value, "model_fields"):  # a recipe
        yield from _keys(path, value().model_dump(mode="json"))
    elif path.endswith((".Learner", ".LeanBuffer")):  # only the library itself calls these
        yield path
    else:
        made = path.rpartition(".")[2] not in ONLY_RETURNED
        is_protocol = getattr(value, "_is_protocol", False)
        yield _call(path, value) if made and not is_protocol else path
        yield from _members(path, value)


def _keys(path, table):
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _keys(f"{path}.{key}", value)
        else:
            yield f"{path}.{key} = {value!r}"


def _members(path, kind, instance=None):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(PACKAGES)]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    names |= set(getattr(instance, "__dict__", ()))
    if hasattr(kind, "act"):  # the rest of an agent is its machinery
        names &= AGENT_MEMBERS
    for name in names:
        if not name.startswith("_") or name in _SPECIAL:
            member = getattr(kind, name, None)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield _call(f"{path}.{name}", member) if is_method else f"{path}.{name}"


def _call(path, function):
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return f"{path}{inspect.Signature(parameters)}".replace("Ellipsis", "...")


def _default(value):
    """A default that is no literal is shown as `...`."""
    try:
        return value if value is inspect.Parameter.empty else ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return ...


def _objects():
    """What only an object shows: its attributes, and the classes that no package exports."""
    from skipbo_agents import load
    from skipbo_agents.envs import VersusBatch
    from skipbo_env import BatchEnv, Game, Match, env
    from skipbo_train import PPO_DEFAULTS, make_vec_env

    objects = {
        "skipbo_env.Game": Game(),
        "skipbo_env.Match": Match(),
        "skipbo_env.View": Game().view(0),
        "skipbo_env.BatchEnv": BatchEnv(1),
        "skipbo_env.Step": BatchEnv(1).reset(),
        "skipbo_agents.envs.VersusBatch": VersusBatch(1),
        "skipbo_env.env": env().unwrapped,
        "<SkipBo-v0>": gymnasium.make("SkipBo-v0").unwrapped,
        "<SkipBo-v0,vector>": gymnasium.make_vec("SkipBo-v0", 1).unwrapped,
        "<make_vec_env>": make_vec_env(1),
    }
    for path in ("<SkipBo-v0>", "<SkipBo-v0,vector>"):
        yield _call(path, type(objects[path]))
    for name in ("random", "greedy", "blocker", "planner", "ppo", "champion"):
        objects[f"<{name}>"] = load(name)
    for path, instance in objects.items():
        yield from _members(path, type(instance), instance)
    yield from (f"skipbo_train.PPO_DEFAULTS[{key!r}]" for key in PPO_DEFAULTS)


def _commands():
    from skipbo_cli.main import app

    top = typer.main.get_command(app)
    commands = {"skipbo": top} | {f"skipbo {name}": each for name, each in top.commands.items()}
    for name, command in commands.items():
        yield name
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            if each in arguments:
                spellings, many = [f"argument {arguments.index(each) + 1}"], each.nargs == -1
            else:
                values = "" if each.is_flag else " VALUE" * each.nargs
                spellings = [flag + values for flag in each.opts + each.secondary_opts]
                many = each.multiple
            yield from (f"{name} {spelling}" for spelling in spellings)
            if many:
                yield f"{name} {spellings[0]} may be repeated"
            if each.required:
                yield f"{name} requires {spellings[0]}"
            elif each.default is not None and each.default is not False:
                yield f"{name} {spellings[0]} is {each.default} by default"


def _routes():
    from fastapi.openapi.utils import get_openapi

    from skipbo_cli.web.app import make_app

    app = make_app(None, on_stop=lambda: None)
    for path, methods in get_openapi(title="table", version="1", routes=app.routes)[
        "paths"
    ].items():
        yield from (f"route {method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    write(ADDED, added(current()))
