import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "moiety", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("moiety")


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Tests and the docs' examples write their files here."""
    monkeypatch.chdir(tmp_path)
