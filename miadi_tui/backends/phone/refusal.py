from miadi_tui.backends.platform.problem import Problem


class RefusedRequest(Problem):
    """A request that cannot be served, with the HTTP status that says why and any fields to answer with."""

    def __init__(self, status: int, cause: str, fix: str = "", **fields: object) -> None:
        super().__init__(cause, fix)
        self.status, self.fields = status, fields
