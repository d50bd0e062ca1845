"""The Gradio app: a file for each tab."""

from phomp.ui.server import launch

__all__ = ["launch"]
