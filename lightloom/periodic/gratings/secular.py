"""Roots of the secular equation Σ weight / (pole − root) = 0, along a spectrum."""

import torch
from torch import Tensor

ANCHOR_SPACING = 20
MAX_ITERATIONS = 8
# Convergence is cubic, so a step this small beside the nearest pole leaves a millionth of that gap.
LAST_STEP = 1e-2


def secular_roots(poles: Tensor, weights: Tensor) -> Tensor:
    """Map poles and weights of shape (..., wavelengths, n + 1) to roots (..., wavelengths, n).

    Neighbouring wavelengths have nearly the same roots. So only a few anchors pay for an O(n³)
    eigenvalue solve, and the others follow by Aberth's O(n²) iteration.
    """
    count = poles.shape[-2]
    spans = -(-count // ANCHOR_SPACING)
    anchors = (2 * torch.arange(spans, device=poles.device) + 1) * count // (2 * spans)
    nearest = torch.arange(count, device=poles.device) * spans // count
    anchor_poles = poles[..., anchors, :]
    anchor_roots = _roots_by_eigenvalues(anchor_poles, weights[..., anchors, :])

    # Each root starts by moving with the pole nearest to it.
    partner = (anchor_roots[..., None] - anchor_poles[..., None, :]).abs().argmin(-1)
    offsets = anchor_roots - anchor_poles.gather(-1, partner)
    roots = poles.gather(-1, partner[..., nearest, :]) + offsets[..., nearest, :]

    flat_poles, flat_weights, flat_roots = (x.flatten(0, -2) for x in (poles, weights, roots))
    open_rows = _polish(flat_poles, flat_weights, flat_roots, torch.arange(len(flat_roots)))
    if len(open_rows):
        flat_roots[open_rows] = _roots_by_eigenvalues(
            flat_poles[open_rows], flat_weights[open_rows]
        )
        _polish(flat_poles, flat_weights, flat_roots, open_rows)
    return flat_roots.view_as(roots)


def _roots_by_eigenvalues(poles: Tensor, weights: Tensor) -> Tensor:
    """Eliminating the last pole leaves a diagonal matrix plus one of rank one."""
    share = weights[..., :-1] / weights.sum(-1, keepdim=True)
    update = share * (poles[..., -1:] - poles[..., :-1])
    roots: Tensor = torch.linalg.eigvals(torch.diag_embed(poles[..., :-1]) + update[..., None, :])
    return roots if poles.is_complex() else roots.real.contiguous()


def _polish(poles: Tensor, weights: Tensor, roots: Tensor, rows: Tensor) -> Tensor:
    """Iterate the given rows of `roots` in place, and return those that have not settled."""
    rows = rows.to(roots.device)
    for _ in range(MAX_ITERATIONS):
        guess, weight = roots[rows], weights[rows, :, None]
        to_poles = (poles[rows, None, :] - guess[..., None]).reciprocal_()
        to_roots = (guess[..., None] - guess[:, None, :]).reciprocal_()
        to_roots.diagonal(dim1=1, dim2=2).zero_()
        value, slope = (to_poles @ weight)[..., 0], ((to_poles * to_poles) @ weight)[..., 0]
        step = value / (slope - value * (to_poles.sum(-1) + to_roots.sum(-1)))
        roots[rows] = guess - step
        nearness = to_poles.view(torch.float64).abs_().amax(-1)
        rows = rows[~(step.abs() * nearness < LAST_STEP).all(-1)]
        if not len(rows):
            break
    return rows
