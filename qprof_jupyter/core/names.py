"""What an exporter's names say."""

from itertools import accumulate


def module_in_name(name: str) -> str | None:
    """`layer1.0` for `/layer1/layer1.0/Add_output_0`."""
    if "/" not in name:
        return None
    path: list[str] = []
    for scope in filter(None, name.split("/")[:-1]):
        if path and scope.startswith(f"{path[-1]}."):  # a numbered child repeats its container's name
            path.pop()
        path.append(scope)
    return ".".join(path)


def ancestry(module: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    return [path for path in accumulate(module.split("."), "{}.{}".format) if path]
