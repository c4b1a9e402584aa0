"""SLICO against OpenCV's and scikit-image's, and what a mask costs."""

import cv2
import numpy as np
from harness import Row, paired, photographs
from skimage.segmentation import slic

import superseg_nb as ss


def opencv_slico(photo: np.ndarray) -> np.ndarray:
    """From RGB to connected labels, as `ss.slico` does; cells of 10 pixels make about 1,500."""
    lab = cv2.cvtColor(photo, cv2.COLOR_RGB2Lab)
    found = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLICO, region_size=10)
    found.iterate(10)
    found.enforceLabelConnectivity()
    return found.getLabels()


def rows() -> list[Row]:
    cv2.setNumThreads(1)
    photos = photographs(6)
    y, x = np.ogrid[-160:161, -240:241]
    mask = np.hypot(y / 160, x / 240) < 0.95
    opencv = paired(ss.slico, opencv_slico, photos)
    scikit = paired(ss.slico, lambda photo: slic(photo, 1500, slic_zero=True), photos)
    masked = paired(lambda photo: ss.segment(photo, mask=mask), ss.segment, photos, repeats=5)
    return [
        Row("SLICO, 481×321", "OpenCV's SLICO", *opencv, floor=8, goal=15),
        Row("SLICO, 481×321", "scikit-image's SLICO", *scikit),
        Row("`segment`, 29% masked", "ourselves with no mask", *masked, floor=1 / 1.2),
    ]
