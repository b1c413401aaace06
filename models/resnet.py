"""The transfer-learning paper's ResNet, from a layout's sizes straight to its far field."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from lightloom.models.recipes import ResNetArchitecture

OUTPUT_GAIN = 4  # Over the root of the features, so that one learning rate suits every layer.


class ResNet(nn.Module):
    """The last layer gives ln |F| less its mean, since |F| is positive and spans four decades."""

    def __init__(
        self, architecture: ResNetArchitecture, shape: tuple[int, int, int], angles: int
    ) -> None:
        super().__init__()
        widths, (channels, *sides) = architecture.channels, shape
        self.base = nn.Sequential(_normalised(channels, widths[0], 7), nn.ReLU())
        self.blocks = nn.Sequential()
        for before, after in pairwise([widths[0], *widths]):
            stride = architecture.stride if after > before else 1
            self.blocks.append(_Residual(before, after, stride))
            sides = [math.ceil(side / stride) for side in sides]
        self.pool = nn.MaxPool2d(2, ceil_mode=True)
        features = widths[-1] * math.prod(math.ceil(side / 2) for side in sides)
        self.pattern = nn.Linear(features, angles, bias=False)
        self.mean_logarithm = nn.Parameter(torch.zeros(angles))
        nn.init.zeros_(self.pattern.weight)

    def forward(self, layouts: Tensor) -> Tensor:
        """Map sizes scaled to ±1, (layouts, C, N, M), to amplitudes, (layouts, angles)."""
        state = self.base(layouts).contiguous(memory_format=torch.channels_last)
        features = self.pool(self.blocks(state)).flatten(1)
        gain = OUTPUT_GAIN / math.sqrt(features.shape[1])
        return torch.exp((self.mean_logarithm + gain * self.pattern(features)).clamp(max=30))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        last = _normalised(outputs, outputs, 3)
        nn.init.zeros_(last.get_parameter("1.weight"))  # Each block starts as its skip connection.
        self.path = nn.Sequential(_normalised(inputs, outputs, 3, stride), nn.ReLU(), last)
        self.skip = nn.Identity() if inputs == outputs else _normalised(inputs, outputs, 1)
        self.stride = stride

    def forward(self, state: Tensor) -> Tensor:
        # Not a strided 1 × 1 convolution, whose backward pass can crash on a CPU with few channels.
        skipped = self.skip(state[..., :: self.stride, :: self.stride])
        return torch.relu(self.path(state) + skipped)


def _normalised(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def mixed_loss(predicted: Tensor, true: Tensor, architecture: ResNetArchitecture) -> Tensor:
    """Return the paper's loss: the MSE of the amplitude s, plus α times that of ln(1 + s)."""
    linear = nn.functional.mse_loss(predicted, true)
    logarithmic = nn.functional.mse_loss(predicted.log1p(), true.log1p())
    return architecture.linear_weight * linear + architecture.log_weight * logarithmic
