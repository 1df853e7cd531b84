"""What the page may ask for. Sizes and regions are checked by the code of `cldiff upscale`."""

from typing import Literal

from pydantic import BaseModel, Field


class PieceQuery(BaseModel):
    region: str
    scale: float
    texture: float | None = None
    shrink: int = Field(1, ge=1, le=16)


class SaveQuery(BaseModel):
    """Named as the command's options."""

    region: str | None = None
    scale: float | None = None
    width: str | None = None
    height: str | None = None
    dpi: float | None = None
    texture: float | None = None
    format: Literal["png", "tiff", "pyramid", "webp", "jpeg"] | None = None
    uncertainty: bool = False
    compare: bool = False
