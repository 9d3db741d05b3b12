"""Operators that need the core. Invoked, they leave Blender responsive; called from a script, they block."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import bpy

from ..bridge import environment
from ..bridge.runner import Outcome, Runner, Task
from ..model.errors import SpriteError
from .base import Action, Context, redraw

POLL_SECONDS = 0.1


@dataclass
class Session:
    """The one job that may run, and what the last one had to say. None of it is saved."""

    runner: Runner | None = None
    label: str = ""
    outcome: Outcome | None = None
    error: str = ""

    def check_idle(self) -> None:
        if self.runner:
            raise SpriteError(f"{self.label} is still running. Wait for it, or cancel it.")

    def tell(self, label: str = "", outcome: Outcome | None = None) -> None:
        """Replace the last message; with no arguments, clear it."""
        self.label, self.outcome, self.error = self.label if self.runner else label, outcome, ""


session = Session()


def preferences(context: Context) -> Any:
    return context.preferences.addons[__package__.rpartition(".")[0]].preferences


class Job(Action):
    # Without REGISTER there is no redo panel, which would run the whole job again, blocking, at each change.
    bl_options = {"UNDO"}
    bl_label: str
    is_invoked = False
    stops_on_escape = True
    runner: Runner | None = None

    def task(self, context: Context) -> Task:
        raise NotImplementedError

    def program(self, context: Context) -> list[str]:
        return environment.find_core(preferences(context).core)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.is_invoked = True
        return self.ask(context, event)

    def ask(self, context: Context, event: bpy.types.Event) -> set[str]:
        """Open a dialog that leads to `execute`, or go straight there."""
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        with self.reporting():
            session.check_idle()
            session.tell(self.bl_label)
            variables = environment.child_environment(bpy.app.online_access)
            self.runner = runner = Runner(self.task(context), self.program(context), variables)
            if self.is_invoked and not runner.poll():
                session.runner, manager = runner, context.window_manager
                # A job ends with its window, so it must not belong to one such as the Preferences.
                window = next(each for each in (context.window, *manager.windows) if not each.screen.is_temporary)
                with nullcontext() if window == context.window else context.temp_override(window=window):
                    self.timer = manager.event_timer_add(POLL_SECONDS, window=window)
                    manager.modal_handler_add(self)
                redraw(context)
                return {"RUNNING_MODAL"}
            while not runner.status.outcome and not runner.poll(POLL_SECONDS):
                pass
            return self._conclude(runner)
        return {"CANCELLED"}

    def modal(self, context: Context, event: bpy.types.Event) -> set[str]:
        runner = self.runner
        assert runner
        # While the animation plays, Esc is for stopping that.
        is_escape = event.type == "ESC" and event.value == "PRESS" and not context.screen.is_animation_playing
        if is_escape and self.stops_on_escape:
            runner.cancel()
            return {"RUNNING_MODAL"}
        # Blender cannot take an undo step that adds data while a mesh or a text is being edited.
        must_wait = "UNDO" in self.bl_options and context.mode != "OBJECT" and not runner.status.cancelled
        if event.type != "TIMER" or must_wait:
            return {"PASS_THROUGH"}
        redraw(context)
        is_over = True
        try:
            with self.reporting():
                is_over = runner.poll()
                return self._conclude(runner) if is_over else {"PASS_THROUGH"}
            return {"CANCELLED"}
        finally:
            if is_over:
                self.cancel(context)

    def cancel(self, context: Context) -> None:
        """Blender calls this too: on quitting, on loading a file, and on closing a dialog."""
        if self.runner and self.runner is session.runner:
            context.window_manager.event_timer_remove(self.timer)
            stop()

    def failed(self, message: str) -> None:
        session.error = message
        super().failed(message)

    def _conclude(self, runner: Runner) -> set[str]:
        outcome = runner.status.outcome or Outcome(f"{self.bl_label} was cancelled.")
        session.tell(self.bl_label, outcome)
        for warning in outcome.warnings if not self.is_invoked else ():
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, outcome.summary)
        return {"FINISHED"} if runner.status.outcome else {"CANCELLED"}


class SPRITES_OT_cancel(bpy.types.Operator):
    """Stop the job"""

    bl_idname, bl_label = "sprites.cancel", "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return session.runner is not None

    def execute(self, context: Context) -> set[str]:
        if session.runner:
            session.runner.cancel()
        return {"FINISHED"}


class SPRITES_OT_dismiss(bpy.types.Operator):
    """Clear this message"""

    bl_idname, bl_label, bl_options = "sprites.dismiss", "Dismiss", {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        session.tell()
        redraw(context)
        return {"FINISHED"}


def stop() -> None:
    runner, session.runner = session.runner, None
    if runner:
        runner.stop()


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    session.tell()


CLASSES = (SPRITES_OT_cancel, SPRITES_OT_dismiss)


def register() -> None:
    bpy.app.handlers.load_post.append(_forget)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_forget)
    stop()
