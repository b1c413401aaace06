"""The examples in /docs. Each one runs as it stands."""

from typing import Any

import numpy as np
from fastapi.openapi.models import Example

DESIGN = {"p": 360, "w": 108, "h1": 220, "h2": 90, "h3": 120}
# The absorbance of that design.
SPECTRUM = [
    0.8206, 0.9064, 0.9797, 0.9808, 0.8686, 0.6931, 0.5364, 0.4289, 0.3636, 0.3266, 0.3072, 0.2988,
    0.2975, 0.3012, 0.3085, 0.3193, 0.3327, 0.3484, 0.3663, 0.3864, 0.4087, 0.4333, 0.4601, 0.4892,
    0.5201, 0.5526, 0.5858, 0.6189, 0.6499, 0.6771, 0.6988, 0.7137, 0.7216, 0.7238, 0.7234, 0.7248,
    0.7333, 0.7542, 0.7915, 0.8461, 0.9119, 0.9718, 0.9998, 0.9750, 0.8976, 0.7892, 0.6748, 0.5708,
    0.4832, 0.4123, 0.3557, 0.3107, 0.2749, 0.2461, 0.2230, 0.2044, 0.1894, 0.1771, 0.1670, 0.1585,
    0.1515, 0.1457, 0.1408, 0.1367, 0.1334, 0.1306, 0.1283, 0.1264, 0.1249, 0.1237, 0.1228, 0.1222,
    0.1218, 0.1215, 0.1217, 0.1221, 0.1227, 0.1233, 0.1241, 0.1250, 0.1260, 0.1270, 0.1281, 0.1293,
    0.1306, 0.1321, 0.1338, 0.1355, 0.1372, 0.1390, 0.1409, 0.1428, 0.1447, 0.1467, 0.1488, 0.1508,
    0.1529, 0.1554, 0.1579, 0.1605, 0.1632,
]  # fmt: skip
BANDS = [{"start": 530, "end": 550, "min": 0.7}, {"start": 640, "end": 700, "max": 0.25}]
ERRORS = {"w": {"absolute": 5}, "h1": {"relative": 0.03}, "h3": {"relative": 0.03}}
BLOCKS: list[list[float]] = np.random.default_rng(1).uniform(0.45, 1.1, (10, 10)).round(2).tolist()
COATING: dict[str, Any] = {
    "description": "Two films on glass.",
    "parameters": [
        {"name": "low", "low": 10, "high": 200},
        {"name": "high", "low": 10, "high": 200},
    ],
    "axis": {"start": 450, "stop": 700, "points": 51},
    "quantity": "reflectance",
    "simulator": {
        "layers": [
            {"shape": "film", "material": "main/MgF2/Dodge-o", "thickness_nm": "low"},
            {"shape": "film", "material": "main/TiO2/Sarkar", "thickness_nm": "high"},
        ],
        "substrate": {"n": 1.52},
    },
}
COATING_BANDS = [{"start": 520, "end": 560, "max": 0.005}]
TILTED_GRATING: dict[str, Any] = {
    "axis": {"start": 500, "stop": 700, "points": 21},
    "simulator": {
        "period_nm": 800,
        "layers": [{"shape": "ridge", "material": {"n": 2}, "width_nm": 400, "thickness_nm": 300}],
        "substrate": {"n": 1.46},
        "angle_deg": 20,
        "polarization": "TE",
        "observe": {
            "first order": {"quantity": "transmittance", "order": -1},
            "phase": {"quantity": "transmission_phase"},
        },
    },
}


def _examples(bodies: dict[str, dict[str, Any]]) -> dict[str, Example]:
    return {summary: Example(summary=summary, value=body) for summary, body in bodies.items()}


def as_batch(examples: dict[str, Example]) -> dict[str, Example]:
    bodies = [example["value"] for example in examples.values()]
    return _examples({"Several requests": {"requests": bodies}})


DESIGNS = _examples(
    {
        "Designs checked by the solver": {"spectrum": SPECTRUM},
        "Your own structure, with no training": {"problem": COATING, "bands": COATING_BANDS},
        "The mixture network alone, as in the paper": {"spectrum": SPECTRUM, "refine": "none"},
        "Bands, within a process": {"bands": BANDS, "bounds": {"h2": [60, 60]}, "grid": 5},
        "Part of a spectrum, in eV": {
            "spectrum": [0.9, 0.3, 0.2],
            "axis": [2.4, 2.1, 1.9],
            "axis_unit": "eV",
        },
        "Ranked by yield": {"bands": BANDS, "errors": ERRORS, "rank_by": "yield", "top_k": 2},
        "Fit a measurement": {"spectrum": SPECTRUM, "measurement": {"noise": 0.01}, "top_k": 2},
    }
)
SPECTRA = _examples(
    {
        "The solver": {"design": DESIGN},
        "A wide period, to four digits": {"design": DESIGN | {"p": 900}, "accuracy": 1e-4},
        "Your own grating, tilted: an order and a phase": {"problem": TILTED_GRATING},
        "The surrogate": {"design": DESIGN, "engine": "surrogate"},
    }
)
FAR_FIELDS = _examples(
    {
        "50 × 50 spheres in blocks of 5 × 5": {"geometry": BLOCKS, "block": 5},
        "The same, sphere by sphere": {"geometry": np.kron(BLOCKS, np.ones((5, 5))).tolist()},
        "Another size, angle and polarization": {
            "geometry": [[0.6, 0.8, 1.0], [1.0, 0.8, 0.6]],
            "block": 10,
            "angle_deg": 30,
            "polarization": "TM",
        },
        "Quadrupoles and octupoles too": {"geometry": BLOCKS, "multipole_order": 3},
        "Crosses over glass, in all directions": {
            "geometry": BLOCKS,
            "model": "crosses-al",
            "substrate": {"material": {"n": 1.5}, "height_um": 1.2},
            "pattern": True,
        },
    }
)
YIELDS = _examples(
    {
        "Width to 5 nm and thickness to 3 %": {
            "design": DESIGN,
            "bands": [{"start": 640, "end": 700, "max": 0.2}],
            "errors": ERRORS,
        }
    }
)
LAYOUTS = _examples(
    {"A grating": {"design": DESIGN, "size_um": 50}, "An array": {"geometry": BLOCKS, "block": 5}}
)
SUGGESTIONS = _examples({"For some bands, on a grid": {"bands": BANDS, "count": 10, "grid": 5}})
GOLD_GRATING: dict[str, Any] = {
    "description": "Gold ridges on alumina over a gold mirror.",
    "parameters": [
        {"name": "p", "low": 280, "high": 520},
        {"name": "w", "low": 90, "high": 210},
        {"name": "gold", "low": 25, "high": 55},
        {"name": "pedestal", "low": 20, "high": 60},
        {"name": "spacer", "low": 20, "high": 60},
    ],
    "axis": {"start": 600, "stop": 1200, "points": 101},
    "simulator": {
        "period_nm": "p",
        "width_nm": "w",
        "layers": [
            {"shape": "ridge", "material": "main/Au/Johnson", "thickness_nm": "gold"},
            {"shape": "ridge", "material": "main/Al2O3/Malitson", "thickness_nm": "pedestal"},
            {"shape": "film", "material": "main/Al2O3/Malitson", "thickness_nm": "spacer"},
        ],
        "substrate": "main/Au/Johnson",
        "polarization": "TM",
    },
}
PROBLEMS = _examples({"Gold on alumina": GOLD_GRATING, "A coating": COATING})
JOBS = _examples(
    {
        "Simulate a dataset": {"kind": "generate", "problem": "absorber", "samples": 200},
        "A very small component study": {
            "kind": "component-study",
            "samples": 100,
            "components": 2,
            "variants": ["plain", "TL1"],
        },
        "Steer a beam": {"kind": "array-design", "elements": [10, 10], "steps": 20},
        "Solve in the background": {
            "kind": "solve",
            "name": "far-fields",
            "body": {"geometry": BLOCKS, "block": 10},
        },
    }
)
