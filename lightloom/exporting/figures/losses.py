"""A job's loss curves: a panel for each network, with training from scratch beside it."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lightloom.exporting.figures.canvas import literal, new_figure
from lightloom.jobs.contract.status import Job
from lightloom.problems.errors import InvalidInputError

SCRATCH = "scratch_"
MOST_PANELS, PANELS_IN_A_ROW = 12, 3


def draw_losses(job: Job) -> Figure:
    names = list(dict.fromkeys(name.removeprefix(SCRATCH) for name in job.losses))[:MOST_PANELS]
    if not names:
        raise InvalidInputError(f"{job.id} has no loss curves to plot.")
    rows = math.ceil(len(names) / PANELS_IN_A_ROW)
    columns = math.ceil(len(names) / rows)
    own = "fine-tuned, " if job.kind == "finetune" else ""
    with new_figure(2 + 3.5 * columns, 1 + 3 * rows) as figure:
        for place, name in enumerate(names, start=1):
            axes = figure.add_subplot(rows, columns, place)
            runs = {own: job.losses.get(name), "from scratch, ": job.losses.get(SCRATCH + name)}
            for number, (label, curve) in enumerate(runs.items()):
                if curve:
                    line = f"C{number}{'.' * (len(curve.epoch) < 20)}"
                    axes.plot(curve.epoch, curve.validation, f"{line}-", label=f"{label}validation")
                    axes.plot(curve.epoch, curve.training, f"{line}:", label=f"{label}training")
            if axes.dataLim.ymin > 0:  # A mixture's log-likelihood has either sign.
                axes.set_yscale("log")
            axes.set(title=literal(name), xlabel="epoch", ylabel="loss")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.legend()
    return figure
