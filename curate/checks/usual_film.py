"""Negative, rotated and lateral images, found by comparison with the dataset's own frontal films."""

import cv2
import numpy as np

from curate.checks.thumbnails import shrink, unit_rows

FEWEST_FRONTALS = 30
# Each pose is a sign and a count of quarter turns; the first is the image as stored.
POSES = [(sign, turns) for sign in (1, -1) for turns in range(4)]
# The log of how much nearer to the usual film another pose must bring an image.
POSE_MARGIN = 0.2
LUNG_MATCH = 0.65
LUNG_BOX = (slice(5, 22), slice(5, 27))
LUNG_SCALES = (1.0, 0.8, 1.15, 0.6)
# Further from the centre, a lateral's chest wall between air and lung would pass for the midline.
MIDLINE_SHIFT = 3
# A whited-out lung fails the match as a lateral does, but the rest of that film looks usual.
USUAL_SHARE = 0.9


class UsualFilm:
    """What frontal films look like, learnt from a sample in which most are upright positives."""

    def __init__(self, sample: np.ndarray) -> None:
        turned, small = _turns(sample), shrink(sample, 32)
        rows = turned[0]
        chest = np.median(unit_rows(small), axis=0).reshape(1, 32, 32)
        lungs = np.ascontiguousarray(_vertical_edges(chest)[0][LUNG_BOX])
        self.lungs = [cv2.resize(lungs, None, fx=scale, fy=scale) for scale in LUNG_SCALES]
        # Odd films are left out, or a hundred negatives would make negatives look usual.
        likeness = turned @ unit_rows(np.median(rows, axis=0)[None])[0]
        matches = np.array([self._match_lungs(edges) for edges in _vertical_edges(small)])
        plain = (np.abs(likeness).max(axis=0) - likeness[0] < 0.3) & (matches >= LUNG_MATCH)
        rows = rows[plain] if plain.sum() >= FEWEST_FRONTALS / 2 else rows
        self.mean = rows.mean(axis=0)
        covariance = np.cov(rows.T)
        # A small sample gives a poor covariance, which needs a wider ridge.
        ridge = (0.3 + 500 / len(rows)) * np.trace(covariance) / len(covariance) + 1e-9
        self.precision = np.linalg.inv(covariance + ridge * np.eye(len(covariance))).astype(np.float32)
        self.usual_distance = np.quantile(_log(self._squared_distances(rows)), USUAL_SHARE)

    def find_issues(self, thumbnails: np.ndarray) -> list[tuple[int, str, float]]:
        """`(position, issue, score)` for each oddity. A turned negative has two; a higher score is surer."""
        turned = _turns(thumbnails)
        positives = self._squared_distances(turned)
        # For a negative, (-x - m)'P(-x - m) = (x - m)'P(x - m) + 4x'Pm, which saves half of the products.
        distances = _log(np.concatenate([positives, positives + 4 * turned @ (self.precision @ self.mean)]))
        margins, best = distances[0] - distances.min(axis=0), distances.argmin(axis=0)
        posed, unusual = margins > POSE_MARGIN, distances[0] > self.usual_distance
        issues, odd = [], np.flatnonzero(posed | unusual)
        if not len(odd):
            return []
        small = shrink(thumbnails[odd], 32)
        for position, film, edges in zip(odd.tolist(), small, _vertical_edges(small), strict=True):
            sign, turns = POSES[best[position]]
            # Only lungs that show once the pose is undone prove it: a lateral may fit any pose best.
            if posed[position] and self._has_lungs(sign * np.rot90(film, turns)):
                names = ["negative"] * (sign < 0) + ["rotated"] * (turns > 0)
                issues += [(position, name, float(margins[position])) for name in names]
            elif (match := self._match_lungs(edges)) < LUNG_MATCH:
                issues.append((position, "lateral", 1 - match))
        return issues

    def _has_lungs(self, film: np.ndarray) -> bool:
        return self._match_lungs(_vertical_edges(film[None])[0]) >= LUNG_MATCH

    def _squared_distances(self, rows: np.ndarray) -> np.ndarray:
        """Mahalanobis distances from the usual film."""
        offsets = rows - self.mean
        return np.einsum("...i,...i->...", offsets @ self.precision, offsets)

    def _match_lungs(self, edges: np.ndarray) -> float:
        """How well two dark lungs about a bright midline fit, searching only until they do."""
        best = -1.0
        for lungs in self.lungs:
            side = max((edges.shape[1] - lungs.shape[1]) // 2 - MIDLINE_SHIFT, 0)
            band = edges[:, side : edges.shape[1] - side]
            best = max(best, float(cv2.matchTemplate(band, lungs, cv2.TM_CCOEFF_NORMED).max()))
            if best >= LUNG_MATCH:
                break
        return best


def _turns(thumbnails: np.ndarray) -> np.ndarray:
    small = unit_rows(shrink(thumbnails, 16)).reshape(-1, 16, 16)
    return np.stack([np.rot90(small, turns, axes=(1, 2)) for turns in range(4)]).reshape(4, -1, 256)


def _log(squared_distances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(squared_distances, 0) + 1e-9)


def _vertical_edges(images: np.ndarray) -> np.ndarray:
    """Left-to-right slopes, square-rooted so that a collimator's hard edge does not drown the anatomy."""
    slopes = np.gradient([cv2.GaussianBlur(image, (0, 0), 0.7) for image in images], axis=2)
    return np.copysign(np.sqrt(np.abs(slopes)), slopes)
