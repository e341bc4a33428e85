"""What an exporter's names say."""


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
