"""Most of the run goes to one line before the loop."""

import difflib

from parts import train, wide

names = [f"customer {number * 7919 % 10007}" for number in range(700)]
twins = [difflib.get_close_matches(name, names) for name in names]  # Here.
train(*wide(), epochs=4)
