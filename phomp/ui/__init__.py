"""The Gradio app: a file for each tab."""

from phomp.ui.server import launch
from phomp.ui.zero_gpu import prepare_for_zero_gpu

__all__ = ["launch"]

prepare_for_zero_gpu()
