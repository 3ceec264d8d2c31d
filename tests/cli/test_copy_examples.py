import subprocess

from opscope import examples
from tests.support.server import COMMAND, environment


def copy_into(folder):
    return subprocess.run(
        [*COMMAND, "copy-examples", folder], capture_output=True, text=True, env=environment()
    )


def contents(paths):
    return {path.name: path.read_bytes() for path in paths}


def test_the_examples_are_copied_and_a_second_time_changes_nothing(tmp_path):
    folder = tmp_path / "new" / "folder"
    assert [copy_into(folder).returncode for _ in range(2)] == [0, 0]
    assert contents(folder.iterdir()) == contents(examples.files())


def test_a_file_of_the_same_name_is_kept_and_nothing_is_copied(tmp_path):
    (tmp_path / "u-net.onnx").write_bytes(b"mine")
    done = copy_into(tmp_path)
    assert (done.returncode, "u-net.onnx: another file has this name" in done.stderr) == (2, True)
    assert contents(tmp_path.iterdir()) == {"u-net.onnx": b"mine"}
