"""Most of a step is a network that is not trained."""

import torch
from parts import convnet, mlp, rows
from torch import nn

backbone, head = convnet()[:-1], mlp(128, 256, 10)
optimizer = torch.optim.Adam(head.parameters())
for images, labels in [rows(64, 3, 32, 32)] * 200:
    with torch.no_grad():
        features = backbone(images)
    optimizer.zero_grad()
    nn.functional.cross_entropy(head(features), labels).backward()
    optimizer.step()
