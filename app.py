"""Serve the phomp app."""

from phomp.cli import main

if __name__ == "__main__":
    main(["app"])
