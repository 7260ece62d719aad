"""The thesis's baselines, from scikit-image. Each maps grey images to a matrix of distances."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from skimage.filters import gabor_kernel

Array = NDArray[Any]
SCALES, ORIENTATIONS = 5, 6


def lbp(images: list[Array]) -> Array:
    """Uniform rotation-invariant patterns at radii 1 to 3, under the Hellinger distance."""

    def histogram(image: Array, radius: int) -> Array:
        codes = local_binary_pattern(image, 8 * radius, radius, "uniform").astype(int)
        return np.asarray(np.bincount(codes.ravel(), minlength=8 * radius + 2) / image.size)

    roots = np.sqrt([np.hstack([histogram(image, r) for r in (1, 2, 3)]) for image in images])
    return np.asarray(cdist(roots, roots))


def glcm(images: list[Array]) -> Array:
    """Four co-occurrence statistics averaged over four angles, under the Mahalanobis distance."""

    def statistics(image: Array) -> list[float]:
        matrix = graycomatrix(image // 8, [1], np.arange(4) * np.pi / 4, 32, True, True)
        entropy = -(matrix * np.log(matrix + 1e-12)).sum() / 4
        named = [graycoprops(matrix, name).mean() for name in ("correlation", "homogeneity")]
        return [*named, entropy, image.mean()]

    features = np.array([statistics(image) for image in images])
    return np.asarray(cdist(features, features, "mahalanobis"))


@functools.cache
def gabor_bank(shape: tuple[int, int]) -> Array:
    frequencies = 0.4 / np.sqrt(2) ** np.arange(SCALES)
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    bank = [fft.fft2(gabor_kernel(f, angle), shape) for f in frequencies for angle in angles]
    return np.array(bank, np.complex64)


def gabor(images: list[Array]) -> Array:
    """Each filter's mean and deviation, at the cyclic shift of orientations that fits best."""

    def moments(image: Array) -> Array:
        spectrum = fft.fft2((image - image.mean()).astype(np.float32))
        size = np.abs(fft.ifft2(spectrum * gabor_bank(image.shape)))
        return np.array([size.mean((1, 2)), size.std((1, 2))]).reshape(-1, ORIENTATIONS)

    features = np.array([moments(image) for image in images])
    features /= features.std((0, 2), keepdims=True)
    turns = [np.roll(features, turn, 2).reshape(len(images), -1) for turn in range(ORIENTATIONS)]
    return np.asarray(np.min([cdist(turns[0], turned) for turned in turns], axis=0))


BASELINES: dict[str, Callable[[list[Array]], Array]] = {"LBP": lbp, "GLCM": glcm, "Gabor": gabor}
