import psutil
import pytest

from newsclf.jobs.parallel import on_cores


@pytest.mark.parametrize("items", [1, 2, 6])
def test_a_small_job_starts_no_more_workers_than_it_has_parts(items):
    before = len(psutil.Process().children())
    workers = [len(psutil.Process().children()) - before for _ in on_cores(abs, range(items), 64)]
    assert len(workers) == items
    assert max(workers) <= items
