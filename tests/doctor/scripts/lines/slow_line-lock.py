"""One operator, with no call in it, holds the interpreter's lock for milliseconds."""

from parts import steps, wide

seen = list(range(1_000_000))
for _ in steps(*wide(), epochs=15):
    is_known = -1 in seen  # Here.
    count = len(seen)
