import socket


def free_port():
    """Older Jupyter servers accept port 0, but do not say which port they got."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
