"""Loading the data files of a command line as its configuration asks."""

from dataclasses import fields
from pathlib import Path

from ...base.arrays import Array, keep_freed_memory
from ...base.errors import AvfuseError, UsageError
from ...features.audio.htk_mfcc import HtkCoding
from ..formats.conversion import Converter, stream_columns
from ..formats.macros import Definitions
from ..formats.parameters import Kind, Parameters, read_parameters, segment_range
from ..formats.scripts import Source
from ..formats.waveforms import read_headerless, read_nist, read_timit, read_wav
from .output import warn
from .settings import Settings

ANY_BASE = "ANON"
RATE_TOLERANCE = 0.01


def coding_in(settings: Settings) -> HtkCoding:
    """Gather the settings by which sound is coded, except for the kind of features."""
    settings.check(("SIMPLEDIFFS", "V1COMPAT", "MATTRANFN"))
    values = {field.name: settings.get(field.name.upper()) for field in fields(HtkCoding)}
    return HtkCoding(**{name: value for name, value in values.items() if value is not None})


class Loader:
    """Reads data files in SOURCEFORMAT, and converts them to TARGETKIND."""

    def __init__(self, settings: Settings) -> None:
        keep_freed_memory()
        self.settings, self._warned = settings, False
        self.format = settings.get("SOURCEFORMAT", "HTK")
        self._coding = coding_in(settings)
        self._normaliser = None
        if settings.get("CMEANMASK") or settings.get("VARSCALEMASK"):
            from .normalising import Normaliser

            self._normaliser = Normaliser(settings)
        self._converters: dict[Kind, Converter] = {}
        self.target_kind(Kind("USER"))

    def load(self, source: Source) -> Parameters:
        """Read a file or segment, and convert it to the target kind."""
        return self.convert(self.read(source), source)

    def read(self, source: Source) -> Parameters:
        """Read a file or segment as it is stored, except that SOURCERATE overrules a sound's own rate."""
        if self.format == "HTK":
            stored = read_parameters(source.path, source.segment)
        else:
            stored = self._sound(Path(source.path))
            first, count = segment_range(source.segment, len(stored.frames), source.path)
            stored = stored._replace(frames=stored.frames[first : first + count])
        if stored.kind.base != "WAVEFORM" or (period := self.settings.get("SOURCERATE", 0)) <= 0:
            return stored
        if abs(period / stored.period - 1) > RATE_TOLERANCE and not self._warned:
            self._warned = True
            warn(f"{source.path}: as in HTK, SOURCERATE = {period:g} replaces the file's {stored.period:g}.")
        return stored._replace(period=period)

    def _sound(self, path: Path) -> Parameters:
        settings = self.settings
        if self.format == "TIMIT":
            return read_timit(path)
        if self.format not in ("NOHEAD", "ALIEN"):
            return (read_nist if self.format == "NIST" else read_wav)(path, settings.get("STEREOMODE"))
        if settings.get("SOURCERATE", 0) < 1:
            raise UsageError(f"{path}: {self.format} needs SOURCERATE.\nSet it, in 100 ns: 625 is 16 kHz.")
        return read_headerless(
            path,
            settings.get("SOURCERATE"),
            little_endian=settings.get("BYTEORDER", "VAX") == "VAX",
            skipped=settings.get("HEADERSIZE", 0) if self.format == "ALIEN" else 0,
        )

    def convert(self, stored: Parameters, source: Source) -> Parameters:
        """Convert stored parameters to the target kind, normalised by speaker if that is configured."""
        parameters = self._converter(stored, source)(stored, source.path)
        if self._normaliser and self._takes_stored_mean(stored.kind):
            parameters = self._normaliser.without_mean(parameters, source.name)
        if self._normaliser and self.settings.get("VARSCALEMASK"):
            parameters = self._normaliser.scaled(parameters, source.name)
        return parameters

    def _takes_stored_mean(self, stored: Kind) -> bool:
        return (
            bool(self.settings.get("CMEANMASK")) and self.target_kind(stored).has("Z") and not stored.has("Z")
        )

    def _converter(self, stored: Parameters, source: Source) -> Converter:
        if stored.kind not in self._converters:
            target = self.target_kind(stored.kind).minus("Z" * self._takes_stored_mean(stored.kind))
            if stored.kind.base == "WAVEFORM" != target.base:
                self.settings.check(["USESILDET"])
                if not self.settings.get("TARGETRATE"):
                    raise UsageError(
                        f"{source.path}: coding sound needs TARGETRATE.\nSet it, in 100 ns: 100000 is 10 ms."
                    )
            kinds = stored.kind.minus("CK"), target.minus("CK")
            self._converters[stored.kind] = Converter(*kinds, self._coding, source.path)
        return self._converters[stored.kind]

    def target_kind(self, stored: Kind) -> Kind:
        """Give the kind that TARGETKIND asks for, for a file of the stored kind."""
        text = self.settings.get("TARGETKIND", ANY_BASE)
        if text == ANY_BASE:
            return stored.minus("CK")
        try:
            return Kind.parse(text.replace(ANY_BASE, stored.base).rstrip(";"))
        except AvfuseError as error:
            raise UsageError(f"{self.settings.place('TARGETKIND')}: {error}") from None


class StreamLoader:
    """Loads data files, checks them against a model set, and splits them into its streams."""

    def __init__(self, settings: Settings, models: Definitions) -> None:
        self._loader = Loader(settings)
        self._models = models
        self._columns = stream_columns(models.kind or Kind("USER"), models.widths)

    def load(self, source: Source) -> tuple[list[Array], float]:
        """Load each stream's frames (frames, width), and the frame period in units of 100 ns."""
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
        if self._models.input_transform:
            frames = self._models.input_transform(frames).astype(frames.dtype)
        return [frames[:, columns] for columns in self._columns], period
