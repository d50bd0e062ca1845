"""Long jobs that a visitor can cancel."""

from phomp.core.progress import Progress


class Cancelled(Exception):
    pass


class Cancellable:
    _is_cancelled = False

    def get_ready(self) -> None:
        """Called at the click, so that a job can be cancelled while it waits for its turn."""
        self._is_cancelled = False

    def cancel(self) -> None:
        self._is_cancelled = True

    def start(self, progress: Progress) -> Progress:
        """Progress that ends the job once it is cancelled."""

        def report(message: str, share: float | None) -> None:
            if self._is_cancelled:
                raise Cancelled
            progress(message, share)

        report("Starting", None)
        return report
