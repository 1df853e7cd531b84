"""The text of a table, or of the names in a zip file."""

import math

from charset_normalizer import CharsetMatch, from_bytes

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]
"""The last two hold GBK and Big5. With any encoding allowed, a few Chinese titles pass for Korean."""


def decoded(data: bytes, western: str) -> CharsetMatch | None:
    """`western` is the code page in which Western Windows writes this kind of file."""
    return from_bytes(data, cp_isolation=[*ENCODINGS, western], threshold=math.inf).best()
