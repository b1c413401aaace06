"""A program for `isolation`: it writes JCAMP-DX spectra as 0.txt, 1.txt, … and titles.json."""

import json
import sys
from pathlib import Path

import jcamp  # type: ignore[import-untyped, unused-ignore]


def convert(source: Path) -> None:
    whole = jcamp.read(source.read_text("utf-8-sig", "replace").splitlines())
    spectra = [each for each in whole.get("children", [whole]) if len(each["y"])]
    for number, spectrum in enumerate(spectra):
        if len(spectrum["y"]) != (points := spectrum.get("npoints", len(spectrum["x"]))):
            raise ValueError(f"it promises {points} points, and has {len(spectrum['y'])}")
        label = (
            str(spectrum.get("yunits", "")).upper().replace("ABSORBANCE", "OD")
        )  # By definition.
        with source.with_name(f"{number}.txt").open("w", encoding="utf-8") as text:
            text.write(f"axis ({spectrum.get('xunits', '')})\t{label}\n")
            text.writelines(map("{}\t{}\n".format, spectrum["x"], spectrum["y"]))
    source.with_name("titles.json").write_text(json.dumps([""] * len(spectra)))


if __name__ == "__main__":
    convert(Path(json.load(sys.stdin)[0]))
