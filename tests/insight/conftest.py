import pytest

from tests.insight.browser import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def view(browser, tmp_path):
    """Opens a checkout's report. The page may raise no error, open no dialog and load nothing."""
    context, faults, file = browser.new_context(offline=True), [], tmp_path / "report.html"

    def opened(repo, *options, fragment=""):
        repo.cli("report", "-o", file, *options)
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, faults.append)
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request))
        page.goto(file.as_uri() + fragment)
        return page

    yield opened
    context.close()
    assert not faults
