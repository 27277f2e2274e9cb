from .registry import toolchains as toolchains
