"""Serve the phomp app."""

from phomp.ui import launch

if __name__ == "__main__":
    launch()
