import threading
import warnings

import pytest
from conftest import run

import newsclf
from newsclf.core.notes import collected, deferred, note, warn


def test_a_note_is_a_warning_at_the_callers_line(sports_model):
    with pytest.warns(UserWarning, match="never learnt") as caught:
        newsclf.load(sports_model).forget(["Late goal wins"])
    assert [warning.filename for warning in caught] == [__file__]


def test_threads_keep_their_notes_apart():
    def other():
        with collected():
            note("theirs")
            together.wait()
            together.wait()

    together = threading.Barrier(2)
    with collected() as notes:
        (thread := threading.Thread(target=other)).start()
        together.wait()
        note("ours")
        together.wait()
    thread.join()
    assert notes == ["ours"]


def test_collecting_notes_lets_warnings_through():
    with pytest.warns(UserWarning, match="rough"), collected() as notes:
        warn("rough")
    assert notes == []


def test_a_note_that_is_raised_stops_no_deferred_work():
    done = []
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning), deferred():
        note("passed over")
        done.append(True)
    assert done


def test_notes_are_printed_while_workers_score(save):
    for number in range(8):
        save(f"{number}.csv", "text\nLate goal wins\n")
    save("mail/cur/1.a:2,ST", "Subject: gone\n\nDeleted")
    save("mail/new/2.a", "Subject: here\n\nKept")
    tables = [f"{number}.csv" for number in range(8)]
    assert "mail: left out 1 deleted message" in run("classify", *tables, "mail", "--jobs", 2).stderr
