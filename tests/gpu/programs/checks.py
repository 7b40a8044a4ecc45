"""Checks what a GPU has computed, for the programs in this directory."""

import hashlib

import numpy


def check_close(from_gpu, expected, tolerance=1e-4):
    numpy.testing.assert_allclose(from_gpu, expected, rtol=tolerance, atol=tolerance)
    print("close")


def check_and_show(from_gpu, expected, tolerance=1e-4):
    """Also prints a digest, for a computation that gives the same bits in every run."""
    check_close(from_gpu, expected, tolerance)
    print(hashlib.sha256(numpy.ascontiguousarray(from_gpu).tobytes()).hexdigest())
