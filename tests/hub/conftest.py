import pytest
from huggingface_hub import constants, get_session

from tests.cli.conftest import run  # noqa: F401
from tests.formats import gguf_samples
from tests.support.hub import running_hub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """This process asks it too. The library has read its variables already, so its constants are set."""
    with running_hub() as hub:
        for name, value in hub.environment(tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "home" / "hub"),
            "HF_ASSETS_CACHE": str(tmp_path / "home" / "assets"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        }.items():
            monkeypatch.setattr(constants, name, value)

        def stay_here(request):
            if not str(request.url).startswith((f"{hub.url}/", f"{hub.files_url}/")):
                pytest.fail(f"a request was about to leave for {request.url.host}")

        hooks = get_session().event_hooks
        monkeypatch.setitem(hooks, "request", [stay_here, *hooks["request"]])
        yield hub


@pytest.fixture(scope="session")
def llama():
    """Keys and tensors, whose values lie far beyond what is read with a header."""
    return gguf_samples.llama(width=64, vocabulary=2000)
