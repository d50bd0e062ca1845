"""What a Hugging Face Space needs before the app starts."""

import os

from gradio import http_server
from gradio.utils import is_zero_gpu_space


def prepare_for_spaces() -> None:
    """Call before anything uses torch, and before the app is launched."""
    # No hot reloading. Its import hook waits for a package while it holds Python's import lock,
    # so two threads that import at once can stop the server for good.
    http_server.watchfn_spaces = lambda reloader: None
    if is_zero_gpu_space():
        _stay_on_the_cpu()


def _stay_on_the_cpu() -> None:
    import spaces

    # `spaces` makes torch report a GPU, which exists only inside a marked function. Each call of
    # one forks the server, waits in a queue and spends the visitor's few daily minutes.
    os.environ["PHOMP_DEVICE"] = "cpu"
    # ZeroGPU stops an app that has marked no function.
    spaces.GPU(lambda: None)
    # `spaces` has read this by now. Gradio would take it as a reason to refuse every job that
    # arrives while another is waiting.
    del os.environ["SPACES_ZERO_GPU"]
