import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from lenslib import datasets, task
from lenslib.trimming import outliers, trim

CONTENT = b"rt\n0.5\n"
ADDRESS = "/owner/repository/commit/data/toy.csv"


@pytest.fixture
def served(monkeypatch, tmp_path):
    """Registers toy.csv, and returns what a mirror on loopback serves: a dict to fill."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

    checksum = hashlib.sha256(CONTENT).hexdigest()
    source = datasets.Source("owner/repository", "commit", "data/toy.csv", checksum, "a test")
    monkeypatch.setitem(datasets.SOURCES, "toy.csv", source)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("LENSLIB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LENSLIB_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    served[ADDRESS] = CONTENT
    assert datasets.fetch("toy.csv").read_bytes() == CONTENT
    served.clear()
    assert datasets.fetch("toy.csv") == tmp_path / "toy.csv"


def test_a_folder_that_holds_the_file_is_not_written_to(served, tmp_path):
    (tmp_path / "toy.csv").write_bytes(CONTENT)
    os.utime(tmp_path, (0, 0))
    assert datasets.fetch("toy.csv").read_bytes() == CONTENT
    assert tmp_path.stat().st_mtime == 0


def test_a_missing_file_says_where_to_get_it_and_where_to_put_it(served, tmp_path):
    with pytest.raises(datasets.DataUnavailableError) as caught:
        datasets.fetch("toy.csv")
    assert ADDRESS in str(caught.value)
    assert str(tmp_path) in str(caught.value)


def test_a_corrupt_download_is_not_kept(served, tmp_path):
    served[ADDRESS] = b"something else"
    with pytest.raises(datasets.CorruptDataError, match="checksum"):
        datasets.fetch("toy.csv")
    assert not list(tmp_path.iterdir())


def test_a_corrupt_file_is_neither_used_nor_overwritten(served, tmp_path):
    served[ADDRESS] = CONTENT
    (tmp_path / "toy.csv").write_bytes(b"edited")
    with pytest.raises(datasets.CorruptDataError, match="checksum"):
        datasets.fetch("toy.csv")
    assert (tmp_path / "toy.csv").read_bytes() == b"edited"


@pytest.fixture(scope="module")
def real():
    if not os.environ.get("LENSLIB_DATA"):
        pytest.skip("LENSLIB_DATA does not name a folder with the real data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LENSLIB_MIRROR", "offline://")  # No such protocol, so nothing is contacted.
        return datasets.load_study(), datasets.load_prepared()


def test_the_study_matches_the_authors_table_row_for_row(real):
    study, prepared = real
    names = {"participant": "id", "experiment": "exp", "scenario": "exp_type"}
    names |= {"condition": "condition", "response": "resp", "outcome": "correct_resp"}
    for ours, theirs in names.items():
        np.testing.assert_array_equal(study[ours], prepared[theirs], err_msg=ours)
    np.testing.assert_array_equal(study.n_cues - 1, prepared.number_faces)  # They count from 0.
    assert study.notna().all(axis=None)


def test_trimming_blanks_exactly_what_the_authors_blank(real):
    study, prepared = real
    np.testing.assert_array_equal(trim(study).rt, prepared.rt)
    assert outliers(study).sum() == 1913


def test_signed_evidence_is_what_every_participant_experienced(real):
    study, _ = real
    cells = study.groupby(["participant", "pattern"])
    np.testing.assert_allclose(cells.outcome.mean() - 0.5, cells.evidence.first(), atol=1e-15)
    sizes = study.groupby(task.GROUP_COLUMNS).participant.nunique()
    assert sizes[task.GROUPS].tolist() == [48, 50, 42, 37, 40, 41]
