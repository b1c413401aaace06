"""Choose between the CPU and a GPU."""

import logging

import torch

from lightloom.problems.errors import InvalidInputError

log = logging.getLogger(__name__)


def choose_device(setting: str) -> str:
    """Return the torch device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    if setting == "cpu" or (setting == "auto" and not torch.cuda.is_available()):
        return "cpu"
    device = "cuda" if setting == "auto" else setting
    if (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise InvalidInputError(f"Torch finds no {device}. Set LIGHTLOOM_DEVICE to cpu or auto.")
    try:
        # Torch also lists a GPU for which it has no kernels, and fails only when one is run.
        torch.ones(1, device=device).exp().item()
    except RuntimeError as error:
        cause = f"This torch cannot run on {device}: {str(error).splitlines()[0]}"
        if setting != "auto":
            raise InvalidInputError(
                f"{cause}. Install a torch that can, or set LIGHTLOOM_DEVICE to cpu."
            ) from error
        log.warning("%s. The CPU is used instead.", cause)
        return "cpu"
    return device
