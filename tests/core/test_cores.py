import os
from types import SimpleNamespace

import pytest

from newsclf.core import cores


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, [2]),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000"}, [1]),
        ("2:memory:/\n1:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": "250", "cpu/cpu.cfs_period_us": "100"}, [3]),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, []),
    ],
)
def test_a_containers_quota_is_found(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cores.cpu_quotas(tmp_path)) == expected


def test_cores_follow_the_quota_and_the_limit_of_windows(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(cores, "cpu_quotas", lambda _: [8, 2])
    for platform, expected in {"linux": (2, 100), "win32": (61, 61), "darwin": (64, 100)}.items():
        monkeypatch.setattr(cores, "sys", SimpleNamespace(platform=platform))
        assert (cores.available_cores(), cores.available_cores(100)) == expected
