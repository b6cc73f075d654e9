import pytest
from walks import run_line


@pytest.fixture(scope="session")
def shell():
    return run_line
