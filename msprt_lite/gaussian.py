"""Evidence from levels in Gaussian noise."""

from .evidence import Evidence
from .validation import Setting, check_number, check_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


class Gaussian(Setting):
    """The true channel reads `gap` above the rest, under noise of standard deviation `noise`.

    Whichever is left out is learned. A reading `clip` noises outside the last sample's range is an
    outlier. `floor` is halfway between absent and present; `offsets` are subtracted first.
    """

    _NAME, _ROLE = "Gaussian", "evidence"
    _DEFAULTS = (
        ("gap", None),
        ("noise", None),
        ("floor", None),
        ("offsets", None),
        ("gain", 1),
        ("clip", 4),
    )

    def __init__(
        self,
        gap: "float | None" = None,
        noise: "float | None" = None,
        *,
        floor: "t.Floor" = None,
        offsets: "t.PerChannel | None" = None,
        gain: float = 1,
        clip: "float | None" = 4,
    ) -> None:
        self.gap, self.noise = check_optional("gap", gap), check_optional("noise", noise)
        self.gain, self.clip = check_number("gain", gain, 1e-6, 1e6), check_optional("clip", clip)
        self.floor, self.offsets = floor, offsets
        if floor is not None or offsets is not None:
            from .levels import check_levels

            self.floor, self.offsets = check_levels(floor, offsets)

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> Evidence:
        stage = Evidence()
        if self.floor is not None or self.offsets is not None:
            from .levels import Levels

            stage = Levels(channels, background, self.floor, self.offsets)
        stage.gap, stage.noise, stage.clip, stage.gain = self.gap, self.noise, self.clip, self.gain
        return stage
