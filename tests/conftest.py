import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def folder_from(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def bsds500():
    return folder_from("SUPERSEG_BSDS500", "the folder with BSDS500's data/, bench/ and ucm2/")


@pytest.fixture(scope="session")
def sample_files():
    return folder_from("SUPERSEG_IMAGES", "a folder of image files with an expected.json")


@pytest.fixture(scope="session")
def fields():
    return folder_from("SUPERSEG_FIELDS", "the folder of the real sets, such as superalloy/")


@pytest.fixture(scope="session")
def cases():
    return folder_from("SUPERSEG_CASES", "the folder of small hard inputs, such as crack.png")
