"""Serving the app from an installed package."""

import panel as pn

from explainer.app.main import App
from explainer.errors import InputError


def run_server(address: str, port: int, show: bool) -> None:
    if not 0 < port < 2**16:
        raise InputError(f"--port must be from 1 to 65535, not {port}.")
    # Others reach a shared machine by names that it cannot know, and anyone who can reach it may visit.
    is_private = address in ("127.0.0.1", "localhost")
    origins = [f"localhost:{port}", f"127.0.0.1:{port}"] if is_private else ["*"]
    server = pn.serve(
        {"serve": lambda: App()},
        address=address,
        port=port,
        websocket_origin=origins,
        title="treereel",
        show=show,
        start=False,
        verbose=False,
    )
    print(f"treereel is at http://{'localhost' if is_private else address}:{port}/serve", flush=True)
    server.run_until_shutdown()
