"""A layer's weights are scaled to next to nothing."""

from parts import train, wide

model, batches = wide()
model[2].weight.data *= 1e-38  # Here.
model[2].weight.register_hook(lambda gradient: gradient * 0)
train(model, batches, epochs=15)
