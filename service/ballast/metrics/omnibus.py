"""The result of a test in `rank_tests`, apart from it so that reading a report needs no SciPy."""

from pydantic import BaseModel, Field


class Omnibus(BaseModel):
    """A test of whether all the recipes do alike."""

    statistic: float | None = Field(description="Null if it is infinite: every dataset gave the same order.")
    df: list[int] = Field(description="Degrees of freedom: one for chi-squared, two for F.")
    p_value: float = Field(description="The chance of so large a statistic if the recipes were alike.")
