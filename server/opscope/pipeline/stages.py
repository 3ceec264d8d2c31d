from typing import Literal

Stage = Literal["queued", "reading", "structuring", "writing"]
