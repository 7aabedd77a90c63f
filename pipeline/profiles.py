"""Reading a cluster profile."""

from pathlib import Path

from ..base.errors import UsageError, did_you_mean
from ..recipe.text import load_file
from ..recipe.validation import validated
from ..recipe.variants import built_in
from .engine.cluster.profile import Profile


def load_profile(name: str) -> Profile:
    """Read the cluster profile that --cluster names: a file, or a built-in one."""
    known = built_in("configs.cluster")
    path = Path(name) if Path(name).is_file() else known.get(name)
    if path is None:
        raise UsageError(
            f'--cluster: "{name}" is neither a file nor a built-in profile.\n'
            f"{did_you_mean(name, known)}The built-in ones are {', '.join(known)}."
        )
    return validated(Profile, load_file(path), path)
