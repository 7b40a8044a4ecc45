"""A training step of a small network under torch.compile, against the same step on the CPU."""

import copy

import torch
from checks import check_close
from torch import nn


def step(network, batch):
    output = network(batch)
    output.square().mean().backward()
    return [output.detach().cpu(), *(weights.grad.cpu() for weights in network.parameters())]


torch.manual_seed(1)
layers = (nn.Linear(256, 512), nn.GELU(), nn.LayerNorm(512), nn.Linear(512, 64), nn.LogSoftmax(1))
network = nn.Sequential(*layers)
batch = torch.rand(128, 256)
on_gpu = step(torch.compile(copy.deepcopy(network).cuda()), batch.cuda())
for computed, expected in zip(on_gpu, step(network, batch), strict=True):
    check_close(computed, expected, 1e-3)
