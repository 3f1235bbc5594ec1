"""The exact posterior: Hamiltonian Monte Carlo on the model's own density."""

from lenslib.exact.sampler import REPORTED, fit_to_file, sample

__all__ = ["REPORTED", "fit_to_file", "sample"]
