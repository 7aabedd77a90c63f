"""Compiling the kernels, as a job that has no result."""


def compile_kernels() -> list[tuple[str, None]]:
    """Compile the HMMs' kernels into their cache, so that later tasks need not."""
    from ...hmm.warm_up import warm_up

    warm_up()
    return []
