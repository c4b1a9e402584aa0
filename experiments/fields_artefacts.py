"""The real sets with fills, frames and glare added, against the same images with those masked."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from experiments.artefacts import ARTEFACTS
from experiments.fields import read_field
from experiments.fields_classes import by_set, count_classes, match
from experiments.study import Study
from experiments.tables import Row
from superseg_nb.evaluation.datasets import Sample
from superseg_nb.pipeline.segment import segment

LARGE_LOSS = 0.1  # of mIoU


def _artefact_scores(sample: Sample) -> np.ndarray:
    """For each artefact: whether half the regions are kept, and mIoU with it and with it masked."""
    image, classes = read_field(sample)
    usual = np.median(image.pixels[image.valid], axis=0).astype(image.pixels.dtype)
    pixels = np.where(image.valid[..., None], image.pixels, usual)  # so that nodata sets no range
    regions, scores = segment(image, n_jobs=1).labels, []
    for add in ARTEFACTS.values():
        spoilt_pixels, place = add(pixels)
        spoilt, masked = (
            replace(image, pixels=spoilt_pixels),
            replace(image, valid=image.valid & ~place),
        )
        found = segment(spoilt, n_jobs=1).labels
        is_kept = 2 * len(np.unique(found[masked.valid])) >= len(np.unique(regions[masked.valid]))
        truth = classes * ~place
        results = (
            segment(each, method="classes", n_components=count_classes(truth), n_jobs=1)
            for each in (spoilt, masked)
        )
        scores.append([is_kept, *(match(each.labels, truth)[1].mean() for each in results)])
    return np.array(scores)


def artefacts(study: Study) -> Iterator[Row]:
    """One row for each artefact, over all the images of all the sets."""
    scores = np.concatenate(list(by_set(study, _artefact_scores).values()))
    for name, (kept, spoilt, masked) in zip(ARTEFACTS, scores.transpose(1, 2, 0), strict=True):
        yield {
            "artefact": name,
            "regions_kept": f"{kept.mean():.0%}",
            "miou": f"{spoilt.mean():.3f}",
            "masked_miou": f"{masked.mean():.3f}",
            "large_losses": f"{np.mean(spoilt < masked - LARGE_LOSS):.0%}",
        }
