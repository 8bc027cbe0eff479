"""A pytest suite with a test for each word of ACTIONS. Collecting it does not start CUDA."""

import ctypes
import os

import pytest

with open("results/imports", "a") as imports:
    imports.write(f"{os.getpid()}\n")


@pytest.mark.parametrize("number", range(len(os.environ["ACTIONS"].split())))
def test_act(number):
    assert ctypes.CDLL("./libactions.so").act_numbered(number) == 0
