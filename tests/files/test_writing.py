"""Atomic writing, and users' text kept as text."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from skipbo_env import FileError
from skipbo_env.files import csv_cell, open_atomic, printable, write_atomic

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


def test_text_is_written_as_utf8_into_a_folder_made_for_it(tmp_path):
    path = tmp_path / "new földer" / "a.txt"
    write_atomic(path, "Väinö\n")
    assert path.read_bytes() == b"V\xc3\xa4in\xc3\xb6\n"
    assert list(path.parent.iterdir()) == [path]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with open_atomic(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    path = tmp_path / "a"
    write_atomic(path, b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    write_atomic(tmp_path / "a", "")
    with pytest.raises(FileError, match="b can't be written"):
        write_atomic(tmp_path / "a" / "b", "")
    with pytest.raises(FileError, match="is a folder"):
        write_atomic(tmp_path, "")


@posix_only
def test_a_replaced_file_keeps_its_links_and_its_mode(tmp_path):
    path, link = tmp_path / "a", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_atomic(link, "new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_atomic, pipe, "text")
        assert pipe.read_bytes() == b"text"
        writing.result()
    assert pipe.is_fifo()


def test_control_characters_do_not_reach_a_terminal():
    assert printable("Väinö\x1b[2J\n\u202e\ud800") == r"Väinö\x1b[2J\n\u202e\ud800"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    assert csv_cell(text) == f"'{text}"


def test_an_ordinary_name_is_left_alone():
    assert csv_cell("champion(level=2)") == printable("champion(level=2)") == "champion(level=2)"


@pytest.mark.skipif(sys.platform == "darwin", reason="needs Windows, or conftest's imitation")
def test_a_file_that_another_program_holds_is_named_and_kept(tmp_path):
    path = tmp_path / "scores.csv"
    write_atomic(path, "old")
    with open(path, "rb"), pytest.raises(FileError, match="close any program that has it open"):
        write_atomic(path, "new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
