import errno
import os
from pathlib import Path

import pytest

from spritecore.formats.staging import PARTIAL, staged, staged_file
from spritecore.model.errors import SpriteError


def write(path, text, overwrite=False, then=None):
    with staged(path, overwrite) as folder:
        (folder / "sub").mkdir()
        (folder / "sub" / "é.txt").write_text(text)
        if then:
            raise then


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def text_of(path):
    return (path / "sub" / "é.txt").read_text()


def test_nothing_shows_until_the_end(tmp_path):
    with staged(tmp_path / "a" / "b") as folder:
        (folder / "file").touch()
        assert not (tmp_path / "a" / "b").exists()
    assert (tmp_path / "a" / "b" / "file").exists()
    assert names_in(tmp_path / "a") == ["b"]


def test_an_empty_folder_is_filled_and_a_full_one_needs_overwrite(tmp_path):
    (tmp_path / "out").mkdir()
    write(tmp_path / "out", "first")
    with pytest.raises(SpriteError, match="--overwrite"):
        write(tmp_path / "out", "second")
    assert text_of(tmp_path / "out") == "first"
    (tmp_path / "out" / ".DS_Store").touch()
    write(tmp_path / "out", "third", overwrite=True)
    assert text_of(tmp_path / "out") == "third"


def test_overwrite_never_deletes_the_users_files(tmp_path):
    write(tmp_path / "out", "first")
    (tmp_path / "out" / "sub" / "edit.blend").touch()
    with pytest.raises(SpriteError, match=r"would delete sub/edit\.blend"):
        write(tmp_path / "out", "second", overwrite=True)
    with pytest.raises(SpriteError, match="did not write"):
        write(tmp_path, "second", overwrite=True)
    assert text_of(tmp_path / "out") == "first"


@pytest.mark.parametrize(
    ("failure", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), SpriteError)],
)
def test_a_failure_keeps_the_earlier_output_and_leaves_nothing(tmp_path, failure, reported):
    write(tmp_path / "out", "first")
    with pytest.raises(reported):
        write(tmp_path / "out", "second", overwrite=True, then=failure)
    assert text_of(tmp_path / "out") == "first"
    assert names_in(tmp_path) == ["out"]


def test_of_two_jobs_with_one_output_the_first_to_finish_wins(tmp_path):
    with pytest.raises(SpriteError, match="already exists"), staged(tmp_path / "out"):
        write(tmp_path / "out", "quick")
    assert text_of(tmp_path / "out") == "quick"


def test_the_current_folder_a_file_and_a_path_through_a_file_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SpriteError, match="the folder you are in"):
        write(tmp_path, "text")
    (tmp_path / "file").touch()
    with pytest.raises(SpriteError, match="is a file"):
        write(tmp_path / "file", "text", overwrite=True)
    with pytest.raises(SpriteError, match="not a folder"):
        write(tmp_path / "file" / "out", "text")


def test_only_old_leftovers_of_killed_jobs_are_swept(tmp_path):
    for name in ("old", "running"):
        (tmp_path / f"{PARTIAL}{name}").mkdir()
    (tmp_path / f"{PARTIAL}running" / "just written").touch()
    for name in ("old", "running"):
        os.utime(tmp_path / f"{PARTIAL}{name}", (0, 0))
    write(tmp_path / "out", "text")
    assert names_in(tmp_path) == [f"{PARTIAL}running", "out"]


def test_a_file_is_replaced_only_when_asked_and_only_whole(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_text("first")
    with pytest.raises(SpriteError, match="--overwrite"), staged_file(path):
        pass
    with staged_file(path, overwrite=True) as new:
        new.write_text("second")
        assert (new.suffix, path.read_text()) == (".mp4", "first")
    assert (path.read_text(), names_in(tmp_path)) == ("second", ["a.mp4"])


def test_a_changed_folder_is_kept_whole_beside_the_new_one(tmp_path):
    write(tmp_path / "out", "first")
    for number in (1, 2):
        file = tmp_path / "out" / "sub" / "é.txt"
        before = file.stat()
        file.write_text(f"mine{number}")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        with pytest.warns(UserWarning, match=rf"sub/é\.txt had been changed.*out\.kept-{number}"):
            write(tmp_path / "out", "again", overwrite=True)
    write(tmp_path / "out", "last", overwrite=True)
    assert [text_of(tmp_path / name) for name in names_in(tmp_path)] == ["last", "mine1", "mine2"]


def test_a_folder_whose_receipt_has_no_hashes_is_kept(tmp_path):
    write(tmp_path / "out", "first")
    (tmp_path / "out" / ".spritecore").write_text('"sub/\\u00e9.txt"')
    with pytest.warns(UserWarning, match="no record"):
        write(tmp_path / "out", "second", overwrite=True)
    assert [text_of(tmp_path / name) for name in names_in(tmp_path)] == ["second", "first"]


@pytest.fixture
def scanner(monkeypatch):
    """Refuses to rename new output, as Windows does while another program holds it, so many times."""

    def hold(times):
        refusals = iter(range(times))

        def held(real):
            def rename(source, target):
                if source.stem == "new" and next(refusals, None) is not None:
                    raise PermissionError(errno.EACCES, "Access is denied", str(source))
                return real(source, target)

            return rename

        monkeypatch.setattr("time.sleep", lambda seconds: None)
        for name in ("rename", "replace"):
            monkeypatch.setattr(Path, name, held(getattr(Path, name)))

    return hold


def test_a_refused_rename_is_tried_again(tmp_path, scanner):
    write(tmp_path / "out", "first")
    scanner(3)
    write(tmp_path / "out", "second", overwrite=True)
    assert (text_of(tmp_path / "out"), names_in(tmp_path)) == ("second", ["out"])


def test_work_that_cannot_be_put_in_place_is_kept_and_never_swept(tmp_path, scanner, monkeypatch):
    write(tmp_path / "out", "first")
    scanner(1000)
    with pytest.raises(SpriteError, match="Access is denied") as of_folder:
        write(tmp_path / "out", "second", overwrite=True)
    with pytest.raises(SpriteError, match="Access is denied") as of_file, staged_file(tmp_path / "a.mp4") as new:
        new.write_text("video")
    folder, file = (Path(str(failure.value).partition("is kept as ")[2][:-1]) for failure in (of_folder, of_file))
    monkeypatch.undo()
    monkeypatch.setattr("spritecore.formats.staging.ABANDONED_SECONDS", -1)
    write(tmp_path / "later", "text")
    assert (text_of(tmp_path / "out"), text_of(folder), file.read_text()) == ("first", "second", "video")
