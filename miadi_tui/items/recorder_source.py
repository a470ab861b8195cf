"""The takes as the console reads them: with a warning while the kit's service is the recorder."""

from miadi_tui.backends.phone import running_service
from miadi_tui.backends.takes.source import TakesSource


class TakesAndRecorderSource(TakesSource):
    def problems_elsewhere(self) -> list[str]:
        return [str(running_service.kit_problem())] if running_service.health() == "kit" else []
