"""Fit Centroids to labelled examples, on a board too."""

from math import sqrt

from .centroids import Centroids
from .per_channel import is_collection
from .samples import convert_reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MIN_EXAMPLES = 2
DISTANCE_CLEARANCE = 3  # noises beyond the typical distance of an example
CONSTANT_SEPARATION = 10  # noises between the nearest classes of a feature without noise


def fit_centroids(examples: "t.Mapping[t.Any, t.Collection[t.Any]]") -> Centroids:
    """Return Centroids from `{channel: [sample, ...]}`. What is unlike all examples is rejected.

    >>> fit_centroids({"low": [[1, 5], [3, 5]], "high": [[9, 5], [11, 5]]}).means["high"]
    [10.0, 5.0]
    """
    if not hasattr(examples, "keys") or not len(examples):
        raise TypeError("examples must be a dict of samples by channel, got %r" % (examples,))
    names = list(examples)
    classes = [read_features(name, examples[name]) for name in names]
    feature_count = len(classes[0])
    for name, features in zip(names, classes):
        if len(features) != feature_count:
            fields = name, feature_count, len(features)
            raise ValueError("examples of %r must have %d features, got %d" % fields)
    means = [[get_mean(readings) for readings in features] for features in classes]
    # By class and feature, the squared deviation of each example.
    squares = [
        [[(x - mean) ** 2 for x in readings] for readings, mean in zip(features, row)]
        for features, row in zip(classes, means)
    ]
    noise = [get_pooled_noise([row[i] for row in squares]) for i in range(feature_count)]
    largest_noise = max(noise)
    for i in range(feature_count):
        if not noise[i]:
            noise[i] = get_constant_noise([row[i] for row in means], largest_noise)
    # The widest class sets the distance. Few examples leave the means and the noise uncertain.
    widest = max([sum([get_mean(x) / (n * n) for x, n in zip(row, noise)]) for row in squares])
    fewest = min([len(examples[name]) for name in names])
    distance = (sqrt(max(widest, feature_count)) + DISTANCE_CLEARANCE) * (1 + 1 / fewest)
    return Centroids(dict(zip(names, means)), noise, max_distance=distance)


def read_features(name: object, samples: "t.Any") -> "list[list[float]]":
    """Return the readings of one class by feature, without the missing ones."""
    count = len(samples) if is_collection(samples) else 0
    if count < MIN_EXAMPLES:
        raise ValueError("%r needs at least %d examples, got %d" % (name, MIN_EXAMPLES, count))
    features: list[list[float]] = []
    for sample in samples:
        if hasattr(sample, "keys"):
            raise TypeError("an example of %r must be a list of features, got %r" % (name, sample))
        row = list(sample) if is_collection(sample) else [sample]
        features = features or [[] for _ in row]
        if len(row) != len(features):
            fields = name, len(features), len(row)
            raise ValueError("examples of %r must have %d features, got %d" % fields)
        for readings, x in zip(features, row):
            reading = None if x is None else convert_reading(x, False)
            if reading is not None:
                readings.append(reading)
    if not features or [] in features:
        index = features.index([]) if features else 0
        raise ValueError("examples of %r have no reading of feature %d" % (name, index))
    return features


def get_mean(values: "list[float]") -> float:
    """Exact for equal values, and precise beside a high level."""
    return values[0] + sum([x - values[0] for x in values]) / len(values)


def get_pooled_noise(squares_by_class: "list[list[float]]") -> float:
    degrees_of_freedom = sum([len(squares) - 1 for squares in squares_by_class])
    noise = sqrt(sum([sum(squares) for squares in squares_by_class]) / (degrees_of_freedom or 1))
    return noise if noise > 1e-15 else 0.0


def get_constant_noise(means: "list[float]", largest_noise: float) -> float:
    """The noise to assume for a feature that is constant within each class."""
    means.sort()
    gaps = [b - a for a, b in zip(means, means[1:]) if b - a > 1e-14]
    if gaps:
        return min(gaps) / CONSTANT_SEPARATION
    return (
        max(largest_noise, abs(means[0]) / CONSTANT_SEPARATION, 1e-15)
        if means[0]
        else largest_noise or 1.0
    )
