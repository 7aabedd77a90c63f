"""Loading the data files of a command line as its configuration asks."""

from dataclasses import fields

from ...base.arrays import Array
from ...base.errors import AvfuseError, UsageError
from ...features.htk_mfcc import HtkCoding
from ..formats.conversion import converted, stream_columns
from ..formats.macros import Definitions
from ..formats.parameters import Kind, Parameters, read_parameters, segment_range
from ..formats.scripts import Source
from ..formats.waveforms import read_headerless, read_nist, read_wav
from .settings import Settings

ANY_BASE = "ANON"


class Loader:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.format = settings.get("SOURCEFORMAT", "HTK")
        values = {field.name: settings.get(field.name.upper()) for field in fields(HtkCoding)}
        self._coding = HtkCoding(**{name: value for name, value in values.items() if value is not None})
        self._kind("SOURCEKIND", Kind("USER"))
        self.target_kind(Kind("USER"))

    def load(self, source: Source) -> Parameters:
        return self.convert(self.read(source), source)

    def read(self, source: Source) -> Parameters:
        """As the file holds them."""
        if self.format == "HTK":
            return read_parameters(source.path, source.segment)
        if self.format == "NOHEAD":
            if self.settings.get("SOURCERATE", 0) < 1:
                raise UsageError(
                    f"{source.path}: NOHEAD needs SOURCERATE.\nSet it, in 100 ns: 625 is 16 kHz."
                )
            little_endian = self.settings.get("BYTEORDER", "VAX") == "VAX"
            sound = read_headerless(source.path, self.settings.get("SOURCERATE"), little_endian=little_endian)
        else:
            sound = (read_wav if self.format == "WAV" else read_nist)(
                source.path, self.settings.get("STEREOMODE")
            )
        first, count = segment_range(source.segment, len(sound.frames), source.path)
        return sound._replace(frames=sound.frames[first : first + count])

    def convert(self, stored: Parameters, source: Source) -> Parameters:
        target = self.target_kind(stored.kind)
        if stored.kind.base == "WAVEFORM" != target.base and not self.settings.get("TARGETRATE"):
            raise UsageError(
                f"{source.path}: coding sound needs TARGETRATE.\nSet it, in 100 ns: 100000 is 10 ms."
            )
        return converted(stored, target, self._coding, source.path)

    def target_kind(self, stored: Kind) -> Kind:
        return self._kind("TARGETKIND", stored)

    def _kind(self, setting: str, stored: Kind) -> Kind:
        text = self.settings.get(setting, ANY_BASE)
        if text == ANY_BASE:
            return stored.minus("CK")
        try:
            return Kind.parse(text.replace(ANY_BASE, stored.base))
        except AvfuseError as error:
            raise UsageError(f"{self.settings.place(setting)}: {error}") from None


class StreamLoader:
    """Data checked against a model set, and split into its streams."""

    def __init__(self, settings: Settings, models: Definitions) -> None:
        self._loader = Loader(settings)
        self._models = models
        self._columns = stream_columns(models.kind or Kind("USER"), models.widths)

    def load(self, source: Source) -> tuple[list[Array], float]:
        """One (frames, width) array per stream, and the frame period."""
        frames, period, kind = self._loader.load(source)
        if frames.shape[1] != sum(self._models.widths):
            raise AvfuseError(
                f"{source.path}: the vector size is {frames.shape[1]} ({kind}), but the models' is "
                f"{sum(self._models.widths)} ({self._models.kind}).\n"
                "Use the data that the models were made for, or convert it with TARGETKIND (-C)."
            )
        if kind != self._models.kind:
            raise AvfuseError(
                f"{source.path}: the parameter kind is {kind}, but the models' is {self._models.kind}.\n"
                "Use the data that the models were made for, or convert it with TARGETKIND (-C)."
            )
        return [frames[:, columns] for columns in self._columns], period
