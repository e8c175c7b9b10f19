import gzip
import io
import os
import struct
import tarfile
import zipfile
import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer import load_corpus
from recognizer.corpora.readers import archives
from recognizer.corpora.readers.archives import open_archive
from recognizer.corpora.readers.layouts import list_files, read_layout
from recognizer.errors import CorpusError
from tests.support.corpora import fsdd_names, make_folder, make_tar, make_zip, sound


def test_a_zip_gives_the_recordings_of_its_folder(tmp_path):
    names = [f"données/{name}" for name in fsdd_names()]
    (tmp_path / "corpus.ZIP").write_bytes(make_zip([*names, "__MACOSX/données/._0_ann_0.wav"]))
    zipped = load_corpus(tmp_path / "corpus.ZIP")
    assert zipped.recordings == load_corpus(make_folder(tmp_path / "folder", names)).recordings
    assert zipped.refused == []


def test_utf8_names_are_read_though_the_zip_does_not_declare_them():
    packed = make_zip(["XX_ann_0.wav"]).replace(b"XX_ann", "é_ann".encode())
    assert open_archive(io.BytesIO(packed)).names == ["é_ann_0.wav"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../7_a_0.wav", "outside"),
        ("/7_a_0.wav", "outside"),
        ("a/" * 30 + "7_a_0.wav", "folders deep"),
        ("a" * 500, "longer than"),
        ("7_a\x1b_0.wav", "control characters"),
    ],
)
def test_unsafe_paths_are_refused_and_cannot_be_read(name, cause):
    archive = open_archive(io.BytesIO(make_zip([name])))
    assert cause in archive.refused[0].reason
    with pytest.raises(CorpusError, match="not in the corpus"):
        archive.read(name)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_ENTRIES", "more than 5 files"), ("MAX_ARCHIVE_BYTES", "larger"), ("MAX_UNPACKED_BYTES", "unpack")],
)
def test_a_zip_past_a_limit_is_refused_before_it_is_read(monkeypatch, limit, cause):
    monkeypatch.setattr(archives, limit, 5)
    with pytest.raises(CorpusError, match=cause):
        open_archive(io.BytesIO(make_zip(fsdd_names())))


def test_a_zip_that_swells_beyond_what_audio_can_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    with pytest.raises(CorpusError, match="100 times"):
        open_archive(io.BytesIO(make_zip({"0_a_0.wav": bytes(4 << 20)})))


def test_methods_without_a_bound_on_their_output_are_refused():
    with pytest.raises(CorpusError, match="Deflate"):
        open_archive(io.BytesIO(make_zip(["0_a_0.wav"], zipfile.ZIP_BZIP2))).read("0_a_0.wav")


SMALL_ZIP = make_zip({"0_a_0.wav": b"first" * 9, "é/1_a_0.wav": b"second"})


@settings(max_examples=150)
@given(st.dictionaries(st.integers(0, len(SMALL_ZIP) - 1), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_zip_gives_its_true_content_or_a_refusal(damage):
    packed = bytes(damage.get(index, byte) for index, byte in enumerate(SMALL_ZIP))
    with suppress(CorpusError):
        archive = open_archive(io.BytesIO(packed))
        assert {archive.read(name) for name in archive.names} <= {b"first" * 9, b"second"}


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.bz2", "tar.xz"])
def test_a_tar_file_gives_the_recordings_of_its_folder(tmp_path, suffix):
    names = [f"données/{name}" for name in fsdd_names(takes=1)]
    (tmp_path / f"corpus.{suffix}").write_bytes(
        make_tar({f"./{name}": sound(name) for name in names}, suffix[4:])
    )
    packed, folder = (
        load_corpus(tmp_path / f"corpus.{suffix}"),
        load_corpus(make_folder(tmp_path / "in", names)),
    )
    assert packed.recordings == folder.recordings
    assert all(
        (a == b).all()
        for a, b in zip(packed.wideband(packed.recordings), folder.wideband(folder.recordings), strict=True)
    )


def test_a_link_in_a_tar_file_is_not_followed():
    link = tarfile.TarInfo("0_a_0.wav")
    link.type, link.linkname = tarfile.SYMTYPE, "../private.wav"
    with pytest.raises(CorpusError, match="link"):
        open_archive(io.BytesIO(link.tobuf() + bytes(1024))).read("0_a_0.wav")


@pytest.mark.parametrize("compression", ["", "gz"])
def test_a_tar_file_that_is_cut_short_is_refused_and_not_read_in_part(compression):
    whole = make_tar({f"{number}.wav": bytes([number]) * 512 for number in range(10)}, compression)
    for length in (len(whole) // 2, len(whole) // 4) if compression else (5000, 4096, 4200):
        with pytest.raises(CorpusError, match="damaged or incomplete"):
            open_archive(io.BytesIO(whole[:length]))


def test_a_tar_file_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 5)
    for packed, cause in [
        (gzip.compress(bytes(4 << 20)), "100 times"),
        (make_tar(fsdd_names()), "more than 5 files"),
        (make_tar({"a" * 20_000: b"x"}), "header of more than"),
    ]:
        with pytest.raises(CorpusError, match=cause):
            open_archive(io.BytesIO(packed))


def windows_zip(names, encoding, *, unicode_field=False):
    """Python writes only UTF-8 names, so these are swapped in for placeholders of the same length."""
    packed, swaps = io.BytesIO(), {}
    with zipfile.ZipFile(packed, "w") as archive:
        for number, name in enumerate(names):
            raw = name.encode(encoding)
            member = zipfile.ZipInfo(f"{number}X".ljust(len(raw), "Q"))
            if unicode_field:
                member.extra = (
                    struct.pack("<HHBI", 0x7075, 5 + len(name.encode()), 1, zlib.crc32(raw)) + name.encode()
                )
            archive.writestr(member, b"")
            swaps[member.filename.encode()] = raw
    data = packed.getvalue()
    for placeholder, raw in swaps.items():
        data = data.replace(placeholder, raw)
    return io.BytesIO(data)


@pytest.mark.parametrize(
    ("encoding", "words", "speakers"),
    [
        ("cp866", ["один", "два"], ["Фёдор", "Лука"]),
        ("cp866", "01", ["Фёдор", "Лука"]),
        ("cp850", "01", ["Søren", "João"]),
        ("cp850", ["fünf", "vier"], ["Søren", "João"]),
        ("cp932", "01", ["田中", "さくら"]),
        ("gbk", ["一", "二"], ["王伟", "李娜"]),
    ],
)
def test_windows_names_are_right_or_the_import_stops_and_says_why(encoding, words, speakers):
    def speakers_in(file, encoding=None):
        return {entry.speaker for entry in list_files(open_archive(file, encoding=encoding)).entries}

    names = fsdd_names(words, speakers, 2)
    assert speakers_in(windows_zip(names, encoding), encoding) == set(speakers)
    assert speakers_in(windows_zip(names, encoding, unicode_field=True)) == set(speakers)
    try:
        assert speakers_in(windows_zip(names, encoding)) == set(speakers)
    except CorpusError as error:
        assert "Unicode" in str(error)


def test_link_loops_and_pipes_do_not_hang_a_folder(tmp_path):
    make_folder(tmp_path, fsdd_names())
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "0_ann_8.wav").symlink_to("0_ann_8.wav")
    os.mkfifo(tmp_path / "0_ann_9.wav")
    corpus = load_corpus(tmp_path)
    assert (len(corpus), [path for path, _ in corpus.refused]) == (18, ["0_ann_8.wav", "0_ann_9.wav"])


def test_a_missing_or_empty_folder_says_so(tmp_path):
    with pytest.raises(CorpusError, match="no file or folder"):
        read_layout(tmp_path / "missing")
    with pytest.raises(CorpusError, match="no audio files"):
        read_layout(tmp_path)
