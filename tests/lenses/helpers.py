import io

import klayout.db
import numpy as np

from tests.helpers import run_job

WAVELENGTH_UM = 0.532


def pillars(parameters=(("d", 50, 220),), layer=None, **simulator):
    disc = {"shape": "disc", "width_nm": "d", "material": {"n": 2.4}, "thickness_nm": 600}
    cell = {"period_nm": 250, "substrate": {"n": 1.46}, "lit_from": "below"}
    return {
        "parameters": [{"name": name, "low": low, "high": high} for name, low, high in parameters],
        "axis": [532],
        "simulator": cell | {"layers": [disc | (layer or {})]} | simulator,
    }


def upload(client, rows, heading="D (nm),T,phase (deg)"):
    text = "\n".join([heading, *(",".join(f"{x:.8g}" for x in row) for row in rows)])
    form = {"axis_start": "532", "axis_unit": "nm"}
    response = client.post("/v1/datasets", files={"file": ("library.csv", text)}, data=form)
    assert response.is_success, response.text
    return response.json()["id"]


def even_rows(degrees=360, power=1.0):
    """Diameters from 60 to 204 nm, with a phase that is linear in them."""
    shares = np.linspace(0, 1, 25)
    return np.column_stack([60 + 144 * shares, power + 0 * shares, degrees * shares - 180])


def lens_of(client, **request):
    job = run_job(client, **{"kind": "metalens", "wavelength_nm": 532, **request})
    assert job["state"] == "succeeded", job["error"]
    return job["result"]


def table_of(client, lens):
    text = client.get(lens["csv"]).content.decode("utf-8-sig")
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1).T


def read_mask(client, lens, folder):
    """Return the x, y, width, height and area of each shape on layer 1/0, as KLayout reads them."""
    (path := folder / "lens.gds").write_bytes(client.get(lens["gds"]).content)
    layout = klayout.db.Layout()
    layout.read(str(path))
    rows = []
    for each in layout.top_cell().begin_shapes_rec(layout.layer(1, 0)).each():
        box = (polygon := each.shape().dpolygon.transformed(each.dtrans())).bbox()
        rows.append((box.center().x, box.center().y, box.width(), box.height(), polygon.area()))
    return np.array(rows).T


def direct_sum(x_um, y_um, strengths, point, wavelength_um=WAVELENGTH_UM):
    """The first Rayleigh-Sommerfeld integral, with a term for each source."""
    k, (x, y, z) = 2 * np.pi / wavelength_um, point
    r = np.sqrt((x - x_um) ** 2 + (y - y_um) ** 2 + z**2)
    return (strengths * z / (2 * np.pi * r**2) * (1 / r - 1j * k) * np.exp(1j * k * r)).sum()
