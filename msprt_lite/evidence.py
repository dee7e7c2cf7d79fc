"""The stage that turns readings into the values that a window adds up."""

from .validation import Stage


class Evidence(Stage):
    """Gives one value for each column: the channels, then "none of these" if `has_none_column`.

    This base class passes the readings through. Transform has the rest of the interface.
    """

    is_identity = True  # if not, this is a Transform
    is_calibrated = False  # whether the values are nats; if not, the estimator finds the gain
    has_none_column = False
    feature_count = 0  # the readings in a sample, unless it has one for each channel
    keeps_negative_infinity = False  # if not, that reading is missing
    learns_window = True  # whether the estimator sizes a window that is left out
    limits_values = True  # False while the boundary applies the evidence limit itself
    leader_bonus = 0.0  # nats per sample
    # For the estimator. None means learned, or for `clip`, no limit.
    gap: "float | None" = None
    noise: "float | None" = None
    clip: "float | None" = None
    gain = 1.0
    floor: "float | None" = None  # the value of the last column, if that is constant

    def get_neutral_value(self, received_values: "list[float]") -> "float | None":
        """The value that is no evidence either way, or None if it must be estimated."""
        return self.floor
