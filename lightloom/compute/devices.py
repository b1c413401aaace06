"""Choose between the CPU and a GPU."""

import torch

from lightloom.problems.errors import InvalidInputError


def choose_device(setting: str) -> str:
    """Return the torch device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    if setting == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if setting != "cpu" and (torch.device(setting).index or 0) >= torch.cuda.device_count():
        raise InvalidInputError(f"Torch finds no {setting}. Set LIGHTLOOM_DEVICE to cpu or auto.")
    return setting
