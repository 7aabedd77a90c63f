"""Compiling the kernels, as a job that has no result."""


def compile_kernels() -> list[tuple[str, None]]:
    from ...hmm.warm_up import warm_up

    warm_up()
    return []
