"""An MCP server that refuses unknown arguments, and whose slow tools can be cancelled."""

import itertools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool

from vidspan.core.errors import VidspanError, printable, some_of
from vidspan.core.progress import Progress, Tracked

PROGRESS_SECONDS = 1.0  # between notifications, each of which restarts a client's time-out
_Result = TypeVar("_Result")


class Server(MCPServer):
    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self._running: dict[Tracked, threading.Event] = {}  # each is set when its work has ended

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema["additionalProperties"] = False
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK drops an unknown argument, so a mistyped filter would seem to have worked."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known.keys())):
                raise ToolError(
                    f"{name} takes no {some_of(unknown)}. It takes: {', '.join(known)}."
                )
        return await super().call_tool(name, arguments, context)

    async def work(self, context: Context, action: Callable[[Progress], _Result]) -> _Result:
        """Runs `action` on a thread, and reports its progress until it ends or is cancelled."""
        progress, ended = Tracked(), threading.Event()

        def act() -> _Result | Exception:
            """Returns its error, which the task group would otherwise wrap in a group."""
            self._running[progress] = ended
            try:
                return action(progress)
            except KeyboardInterrupt:  # which is how its progress stops it
                return ToolError("It was cancelled.")
            except VidspanError as error:  # the SDK hides the message of any but a ToolError
                return ToolError(printable(str(error)))
            finally:
                del self._running[progress]
                ended.set()

        async with anyio.create_task_group() as group:
            group.start_soon(_report, progress, context)
            outcome = await anyio.to_thread.run_sync(act)
            group.cancel_scope.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def cancel_work(self, seconds: float) -> None:
        """Cancels what is running, and gives each so long to remove its unfinished files."""
        running = self._running.copy()
        for progress in running:
            progress.cancelled.set()
        for ended in running.values():
            ended.wait(seconds)


async def _report(progress: Tracked, context: Context) -> None:
    """Counts upwards, as the protocol demands. The message says how far each task is."""
    try:
        for count in itertools.count(1):
            await anyio.sleep(PROGRESS_SECONDS)
            tasks = [
                f"{task.label}: {task.done / task.total:.0%}" if task.total else task.label
                for task in progress.tasks.copy()
            ]
            await context.report_progress(count, message=printable(", ".join(tasks) or "Working"))
    finally:
        progress.cancelled.set()
