"""The JSON that describes a batch of tasks. Imported only when needed, as pydantic is slow to load."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_ITEMS = 1000


class BatchTask(BaseModel):
    """One task. With background, acceptance_criteria, design (or root_cause) and plan it starts as todo."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, description="The title: work to do, not a question to answer.")
    key: str | None = Field(None, pattern=r"^[A-Za-z][\w-]*$", description="A label for other items to depend on.")
    feature_id: str | None = Field(None, description="The id or slug of an existing feature.")
    template: str | None = Field(None, description='"issue" needs root_cause in place of design.')
    priority: Literal["P0", "P1", "P2", "P3"] | None = None
    tags: list[str] = []
    dependencies: list[str | int] = Field([], description="Keys or names of items here, or ids of existing tasks.")
    estimate_hours: float | None = Field(None, gt=0, allow_inf_nan=False)
    background: str = ""
    requirements: str | list[str] = ""
    acceptance_criteria: str | list[str] = Field(
        "", description="Markdown, or one string a criterion. Each ends in its proof, as in: verify: `test -k empty`"
    )
    qa: str = Field("", description="Decisions that are closed.")
    design: str = ""
    root_cause: str = ""
    plan: str | list[str] = ""
    references: str | list[str] = ""
    notes: str = ""


BATCH: TypeAdapter[list[BatchTask]] = TypeAdapter(Annotated[list[BatchTask], Field(min_length=1, max_length=MAX_ITEMS)])
