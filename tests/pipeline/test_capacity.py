import pytest

from opscope.pipeline.capacity import default_worker_bytes

GIB = 2**30


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/", {"memory.max": 3.5 * GIB}, GIB),
        ("0::/", {"memory.max": "max"}, 16 * GIB),
        ("0::/pod/box", {"pod/box/memory.max": "max", "pod/memory.max": 6.5 * GIB}, 2 * GIB),
        ("4:memory:/docker/1f\n3:cpu,cpuacct:/\n0::/", {"memory/memory.limit_in_bytes": 3.5 * GIB}, GIB),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, 16 * GIB),
        ("0::/", {"memory.max": GIB // 2}, GIB // 4),
    ],
)
def test_two_workers_and_an_export_fit_in_the_container(tmp_path, groups, limits, expected):
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content if isinstance(content, str) else int(content)}\n")
    assert default_worker_bytes(2, tmp_path) == expected
    if GIB <= expected < 16 * GIB:  # a run is a fourth process
        assert default_worker_bytes(2, tmp_path, with_runs=True) == expected * 3 // 4


def test_a_system_without_control_groups_has_the_plain_default(tmp_path):
    assert default_worker_bytes(2, tmp_path) == 16 * GIB
