"""Plugins that put our kernels in place of a serving engine's."""
