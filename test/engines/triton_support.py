"""Lets the engines' own Triton kernels serve as references. None of this changes what they compute."""


def skip_tuning() -> None:
    """Tuning takes minutes on a GPU, and the interpreter cannot time anything."""
    from triton.runtime.autotuner import Autotuner

    prune = Autotuner.prune_configs
    Autotuner.prune_configs = lambda self, keywords: prune(self, keywords)[:1]
    Autotuner._bench = lambda *arguments, **keywords: [1.0] * 3
