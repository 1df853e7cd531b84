"""`cldiff view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def view(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH...]", help="Image files and folders.", readable=False)
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: any free port.", show_default=False)] = 0,
    model: Annotated[str | None, Option(metavar="M", help="As for `cldiff upscale`.")] = None,
    device: Annotated[str | None, Option(metavar="D", help="cpu, cuda, cuda:N or mps. Default: the fastest.")] = None,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Look at paintings enlarged, in a browser, and save what you need.

    Detail finer than a scan's pixels is a model's estimate, and texture is invented: plausible, but not evidence of
    the original. The page is served to this computer only.
    """
    from cldiff.view.server import serve

    serve(paths or [], port, model, device, browser=browser)
