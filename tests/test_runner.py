import signal
import time

import numpy as np
import pytest

from superseg_nb.core import runner
from superseg_nb.core.runner import run_all


class Counted:
    def __init__(self, fail_at=None):
        self.seen, self.fail_at = [], fail_at

    def __call__(self, item):
        if item == self.fail_at:
            raise KeyboardInterrupt
        self.seen.append(item)
        return {"text": str(item), "values": [np.float32(0.5), np.eye(2)]}


def run(function, items, cache, key="a"):
    return run_all(function, items, cache=cache, key=key, n_jobs=1, progress=False)


def test_an_interrupted_run_resumes_in_order(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(Counted(fail_at=2), range(4), tmp_path)
    answers = run(second := Counted(), [3, 2, 1, 0], tmp_path)
    assert second.seen == [3, 2] and [answer["text"] for answer in answers] == list("3210")
    assert answers[3]["values"][0] == 0.5 and (answers[3]["values"][1] == np.eye(2)).all()


@pytest.mark.parametrize("change", [None, "key", "file", "code", "damage"])
def test_answers_are_reused_only_when_nothing_changed(tmp_path, monkeypatch, change):
    (path := tmp_path / "input").write_text("one")
    items, function = [("name", {"image": path})], Counted()
    run(function, items, tmp_path / "cache")
    if change == "file":
        path.write_text("other")
    if change == "code":
        monkeypatch.setattr(runner, "code_version", lambda: "newer")
    if change == "damage":
        next((tmp_path / "cache").iterdir()).write_bytes(b"PK")
    run(function, items, tmp_path / "cache", key="b" if change == "key" else "a")
    assert len(function.seen) == (2 if change else 1)


def test_other_weights_are_other_code(tmp_path, monkeypatch):
    before = runner.code_version()
    (tmp_path / "weights.npz").write_bytes(b"other")
    monkeypatch.setenv("SUPERSEG_WEIGHTS", str(tmp_path))
    assert runner.code_version() != before


def test_processes_keep_the_order():
    assert run_all(abs, range(-9, 0), n_jobs=2, progress=False) == list(range(9, 0, -1))


def test_only_the_parent_answers_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        handlers = run_all(signal.getsignal, [signal.SIGINT] * 4, n_jobs=2, progress=False)
        assert handlers == [signal.SIG_IGN] * 4
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.filterwarnings("ignore::UserWarning:joblib")
def test_an_abandoned_run_leaves_no_thread_at_work():
    started, finished = [], []

    def work(item):
        started.append(item)
        time.sleep(0.05 if item else 0)
        finished.append(item)

    answers = runner.run_each(work, range(400), n_jobs=2, threads=True, progress=False)
    next(answers)
    answers.close()
    assert sorted(started) == sorted(finished) and 1 < len(started) < 400
