"""The right answers are counted row by row, over several lines."""

from parts import steps, wide

right = 0
for outputs, labels in steps(*wide(), epochs=25):
    for row in range(len(labels)):
        best = outputs[row].softmax(0).log().sort().indices[-3:].tolist()  # Here.
        label = labels[row].item()
        right += label in best
