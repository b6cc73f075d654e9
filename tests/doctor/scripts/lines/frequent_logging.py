"""A whole tensor is printed after every step."""

from parts import steps, wide

for outputs, _ in steps(*wide(), epochs=20):
    print(outputs[:100])  # Here.
