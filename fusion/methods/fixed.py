"""The same exponents in every frame."""

from ...hmm.model.scores import StreamScores
from ..method import Fused, by_exponents, fusion_method
from ..weights import Weight, exponents_of, named_weights


@fusion_method("fixed")
def fixed(scores: StreamScores, weight: Weight = None) -> Fused:
    """Fuse with the same exponents in every frame. If a stream is absent, the others keep their
    proportions.
    """
    everyones = exponents_of(named_weights(weight, scores.all_names), scores.all_names)
    return by_exponents(
        scores, exponents_of(dict(zip(scores.all_names, everyones, strict=True)), list(scores))
    )
