"""`verify`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Event, Printed, StepResult, Word, as_text, command, switch
from busdev_workflows import verifying


@command("verify", "bus-dev verify", "bus-dev verify main..topic --require proven --format markdown")
def verify(
    inv: Invocation,
    commits: Annotated[str | None, Word("[RANGE]", "Such as main..topic. A name alone is this branch's base.")] = None,
    *,
    review: Annotated[bool, switch("Also have an agent review it.")] = False,
    require: Annotated[str | None, Word("proven", "Fail unless a test proves the change.")] = None,
    mutants: Annotated[bool, switch("List faults in the new lines that no test notices.")] = False,
) -> StepResult:
    """Judge this branch and its uncommitted files with the base's checks: what regressed, and which test proves it.

    It needs no agent, and changes no file. Exit 0 if nothing regressed, 1 if something did, 3 if a person must look.
    """
    shown = _into_github_log(inv) if inv.flags.format == "github" else inv
    try:
        workspace = shown.for_one_result(always=True)
        found = verifying.judge_work(workspace, commits, review=review, require=require, mutants=mutants)
    except Exception as error:
        failed = shown.report(shown.result_of_error(error))
        return failed if shown is inv else replace(failed, text=verifying.error_annotation(failed.error))
    result = verifying.result_of(found)
    if inv.flags.format == "markdown":
        return replace(result, text=verifying.as_markdown(found))
    if inv.flags.format != "github":
        return result
    if summary := inv.env.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{verifying.as_markdown(found)}\n")
    return replace(shown.report(result), text="\n".join(verifying.as_annotations(found)))


def _into_github_log(inv: Invocation) -> Invocation:
    levels = ("silent",) if inv.flags.verbose else ("silent", "detail")

    def show(event: Event) -> None:
        if event.level not in levels:
            inv.emit(Printed(verifying.for_log(as_text(event))))

    return replace(inv, host=inv.host.sending_to(show))
