"""Tidy a notebook's stored outputs: large figures as JPEG, and no notice of compiling."""

import base64
import io
import sys

from fastcore.nbio import read_nb, write_nb
from PIL import Image

LARGE = 80_000  # characters of base64

notebook = read_nb(sys.argv[1])
for cell in notebook.cells:
    for output in list(cell.get("outputs", [])):
        if "".join(output.get("text", "")).startswith("superseg: compiling"):
            cell["outputs"].remove(output)
for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
    data, metadata = output.get("data", {}), output.get("metadata", {})
    if len("".join(data.get("image/png", ""))) > LARGE:
        picture = Image.open(io.BytesIO(base64.b64decode("".join(data.pop("image/png")))))
        picture.convert("RGB").save(encoded := io.BytesIO(), "JPEG", quality=80, optimize=True)
        data["image/jpeg"] = base64.b64encode(encoded.getvalue()).decode()
        if "image/png" in metadata:
            metadata["image/jpeg"] = metadata.pop("image/png")
write_nb(notebook, sys.argv[1])
