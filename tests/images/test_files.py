import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cldiff import files

WRITER = """
import pathlib, sys
from cldiff import files
folder = pathlib.Path(sys.argv[1])
with files.claim(folder / "a.png"), files.atomic(folder / "a.png") as file, files.atomic(folder / "b.iiif") as site:
    file.touch()
    (site / "tiles").mkdir(parents=True)
    print(flush=True)
    input()
"""


def test_a_live_writer_keeps_its_claim_and_its_files_and_a_killed_one_neither(tmp_path):
    (mine := tmp_path / ".mine.partial.png").touch()
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        before = set(tmp_path.iterdir())
        with pytest.raises(files.Busy, match="another command is making"), files.claim(tmp_path / "A.PNG"):
            pass
        files.sweep(tmp_path)
        assert set(tmp_path.iterdir()) == before
        writer.kill()
    files.sweep(tmp_path)
    with files.claim(tmp_path / "a.png"):
        pass
    assert list(tmp_path.iterdir()) == [mine]


def test_writers_of_one_path_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda value: files.write_json(tmp_path / "a.json", [value] * 2000), range(12)))
    assert len(set(files.read_json(tmp_path / "a.json"))) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def write(name, *, fail=False):
        with files.atomic(tmp_path / "site") as partial:
            (partial / name).mkdir(parents=True)
            if fail:
                raise KeyboardInterrupt

    write("first")
    write("second")
    with pytest.raises(KeyboardInterrupt):
        write("third", fail=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["second", "site"]
