"""The Gradio app: a file for each tab."""

from phomp.ui.on_spaces import prepare_for_spaces
from phomp.ui.server import launch

__all__ = ["launch"]

prepare_for_spaces()
