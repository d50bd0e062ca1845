"""Start on a ZeroGPU Space, and run the models on its CPU."""

import os

from gradio.utils import is_zero_gpu_space


def prepare_for_zero_gpu() -> None:
    """Call before anything uses torch, and before the app is launched."""
    if not is_zero_gpu_space():
        return
    import spaces

    # `spaces` makes torch report a GPU, which exists only inside a marked function. Each call of
    # one forks the server, waits in a queue and spends the visitor's few daily minutes.
    os.environ["PHOMP_DEVICE"] = "cpu"
    # ZeroGPU stops an app that has marked no function.
    spaces.GPU(lambda: None)
    # `spaces` has read this by now. Gradio would take it as a reason to refuse every job that
    # arrives while another is waiting.
    del os.environ["SPACES_ZERO_GPU"]
