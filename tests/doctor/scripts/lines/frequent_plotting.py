"""The learning curve is drawn again every four steps."""

from matplotlib.figure import Figure
from parts import steps, wide

figure = Figure()
(curve,) = figure.subplots().plot([])
for step, (outputs, _) in enumerate(steps(*wide(), epochs=12)):
    if step % 4 == 0:
        curve.set_data(range(10), outputs[0])
        figure.savefig("curve.png")  # Here.
