"""What a broken run is set against an unbroken one by."""

from corpusmill.core.io.digests import digest_files

# These hold times, or the machine's name.
DIARIES = ("checkpoints/", "logs/", "plans/", "receipts/", "report.html", ".")


def results_of(project):
    found = digest_files(project.results)
    return {name: digest for name, digest in found.items() if not (name.startswith(DIARIES) or "/." in name)}


def raw_state(project):
    files = sorted(file for file in (project.folder / "data").rglob("*") if file.is_file())
    return digest_files(project.folder / "data"), [file.stat().st_ctime_ns for file in files]


def assert_plain(output, cause):
    assert cause in output, output
    assert "Traceback" not in output, output
