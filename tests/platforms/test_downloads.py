"""Each platform's download, zipped or unpacked, becomes the right students with the right files."""

import multiprocessing
import os
from datetime import UTC, datetime

import pytest
from support.downloads import as_folder, as_zip, zipped

from fairmark.core.errors import FairmarkError, SubmissionRefused
from fairmark.platforms.download import read_download


@pytest.fixture(params=[as_zip, as_folder])
def intake(request, tmp_path):
    return lambda files: read_download(request.param(tmp_path, files), expected=["lab.py"])


def files_of(download):
    return {
        entry.student.id: {name: data.decode() for name, data in entry.read(()).files.items()}
        for entry in download.entries
    }


def students_of(download):
    return {entry.student.id: entry.student for entry in download.entries}


def unplaced(download):
    return [each.path for each in download.unplaced]


def test_canvas(intake):
    download = intake(
        {
            "sample_LATE_4101_88002_lab-1.py": "a",
            "sample_LATE_4101_88003_answers-2.txt": "b",
            "sample_4102_88004_lab-0b9e6f52-7c1d-4f5a-9a3e-2d1c0b9e6f52.py": "c",
            "sample_4102_88005_part-1.py": "d",
            "sample_4102_88006_part-2.py": "e",
            "échantillon_b_late_4103_88007_hw_1_2_.zip": zipped({"lab.py": "f"}),
            "sample4_4104_link.html": "",
            "LATE_anon_x7Kq2_88008_lab.py": "g",
            "notes.py": "",
        }
    )
    assert download.layout == "canvas"
    assert files_of(download) == {
        "4101": {"lab.py": "a", "answers.txt": "b", "answers-2.txt": "b"},
        "4102": {"lab.py": "c", "part-1.py": "d", "part-2.py": "e"},
        "4103": {"hw_1_2_/lab.py": "f"},
        "4104": {},
        "anon_x7Kq2": {"lab.py": "g"},
    }
    students = students_of(download)
    assert [each.id for each in students.values() if each.flagged_late] == ["4101", "4103", "anon_x7Kq2"]
    assert not students["4104"].has_files
    assert unplaced(download) == ["notes.py", "sample4_4104_link.html"]


def test_canvas_uploads_of_one_name(intake):
    download = intake(
        {
            "a_1_99_lab.py": "old",
            "a_1_100_lab.py": "new",
            "b_2_7_lab-2.py": "old",
            "b_2_8_lab-1.py": "new",
            "c_3_5_lab.py": "exact",
            "c_3_6_lab-1.py": "other",
        }
    )
    assert [files["lab.py"] for files in files_of(download).values()] == ["new", "new", "exact"]
    assert unplaced(download) == ["a_1_99_lab.py"]
    assert "lab.py and lab-1.py" in students_of(download)["3"].notes[0]
    assert [len(entry.read(()).unread) for entry in download.entries] == [0, 0, 1]


def test_canvas_keeps_an_expected_name_that_ends_in_a_number(tmp_path):
    files = {"a_1_5_hw-1.py": "a", "b_2_6_hw-1-2.py": "b"}
    download = read_download(as_zip(tmp_path, files), expected=["hw-1.py"])
    assert files_of(download) == {"1": {"hw-1.py": "a"}, "2": {"hw-1.py": "b"}}


@pytest.mark.parametrize(
    "names",
    [
        ["group_1_4101_88002_lab.py", "group_2_4102_88003_lab.py", "group_3_LATE_4103_88004_lab.py"],
        ["red_1_4101_88002_lab.py", "blue_1_4102_88003_lab.py"],
        ["team_2031_4101_88002_lab.py", "team_2032_4102_88003_lab.py"],
        ["team_7_4101_88002_lab.py"],
        ["team_2031_4101_88002_lab.py", "pat_4102_88003_2_lab.py", "sam_4103_88004_lab.py"],
        ["pat_4101_88002_20311234_lab.py", "sam_4102_88003_20311299_lab.py"],
        ["pat_4101_88002_1_lab.py", "sam_4102_88003_1_lab.py"],
        ["group_1_4101_text.html", "group_2_4102_88003_lab.py"],
    ],
)
def test_canvas_numbers_beside_the_ids(intake, names):
    download = intake(dict.fromkeys(names, ""))
    assert download.layout == "canvas"
    assert list(students_of(download)) == ["4101", "4102", "4103"][: len(names)]


def test_numbers_that_only_look_like_canvas(intake):
    download = intake({"a_2031_03_lab.py": "a", "b_2031_03_lab.py": "b"})
    assert list(students_of(download)) == ["a_2031_03_lab", "b_2031_03_lab"]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(intake, joint):
    download = intake(
        {
            f"Sample A_6203_assignsubmission_file{joint}my_lab.py": "a",
            f"Sample A_6204_assignsubmission_file{joint}lab.py": "b",
            f"Default group_assignsubmission_file{joint}lab.py": "c",
            f"Sample D_6205_assignsubmission_onlinetext{joint}onlinetext.html": "",
        }
    )
    assert download.layout == "moodle"
    assert files_of(download) == {
        "6203": {"my_lab.py": "a"},
        "6204": {"lab.py": "b"},
        "6205": {},
        "Default group": {"lab.py": "c"},
    }
    assert students_of(download)["6204"].name == "Sample A"
    assert len(download.unplaced) == 1


def test_blackboard(intake):
    def attempt(user, day):
        return f"Lab_2_{user}_attempt_2031-03-0{day}-21-07-55"

    receipt = "Name: Sample (B) (s_b)\r\nFiles:\r\n\tOriginal filename: é.py\r\n\tFilename: {}_e9.py\r\n"
    download = intake(
        {
            f"{attempt('s_a', 3)}_lab.py": "old",
            f"{attempt('s_a', 3)}_extra.py": "old",
            f"{attempt('s_a', 4)}_lab.py": "new",
            f"{attempt('s_a', 5)}.txt": "Name: Sample A (s_a)\nComments:\nSorry",
            f"{attempt('s_b', 4)}.txt": receipt.format(attempt("s_b", 4)),
            f"{attempt('s_b', 4)}_e9.py": "b",
            f"{attempt('s_c', 4)}_lab.py": "c",
        }
    )
    assert download.layout == "blackboard"
    assert files_of(download) == {"s_a": {"lab.py": "new"}, "s_b": {"é.py": "b"}, "s_c": {"lab.py": "c"}}
    students = students_of(download)
    assert students["s_a"].submitted == datetime(2031, 3, 4, 21, 7, 55)
    assert "has no files" in students["s_a"].notes[0]
    assert students["s_b"].name == "Sample (B)"
    assert unplaced(download) == [f"{attempt('s_a', 3)}_extra.py", f"{attempt('s_a', 3)}_lab.py"]


@pytest.mark.parametrize(("word", "colon"), [("poging", ": "), ("尝试", "\uff1a")])
def test_blackboard_in_other_languages(intake, word, colon):
    files = {}
    for user in ("s_a", "s_b"):
        attempt = f"Lab 2_{user}_{word}_2031-03-04-21-07-55"
        files |= {f"{attempt}.txt": f"Naam{colon}Sample ({user})\n", f"{attempt}_lab.py": user}
    assert files_of(intake(files)) == {"s_a": {"lab.py": "s_a"}, "s_b": {"lab.py": "s_b"}}


@pytest.mark.parametrize(("last", "is_unread"), [("essay.txt", True), ("util.py", True), ("lab.py", False)])
def test_a_blackboard_attempt_that_only_adds_a_file(intake, last, is_unread):
    files = {"L_a_attempt_2031-03-04-21-07-55_lab.py": "", f"L_a_attempt_2031-03-04-21-09-00_{last}": ""}
    [entry] = intake(files).entries
    assert any("lab.py is only in" in cause for cause in entry.read(()).unread) == is_unread


@pytest.mark.parametrize("joint", ["/", "_"])
@pytest.mark.parametrize(
    ("handed_in", "returned"),
    [
        ("Adjuntos del envio", "Adjuntos al comentario"),
        ("提出物の添付ファイル", "フィードバックの添付ファイル"),
    ],
)
def test_sakai_never_grades_what_staff_returned(intake, joint, handed_in, returned):
    paths = {
        f"Sample, A(a)|{handed_in}|lab.py": "a",
        f"Sample, A(a)|{returned}|lab.py": "the instructor's",
        f"Sample, B(b)|{returned}|lab.py": "the instructor's",
    }
    download = intake({f"Lab/{path.replace('|', joint)}": text for path, text in paths.items()})
    assert files_of(download) == {"a": {"lab.py": "a"}, "b": {}}


def test_sakai_in_an_unknown_language(intake):
    files = {"L/S, A(a)/Skil/lab.py": "a", "L/S, A(a)/Svar/": "", "L/S, B(b)/Skil/": ""}
    assert files_of(intake(files)) == {"a": {"lab.py": "a"}, "b": {}}
    with pytest.raises(FairmarkError, match="without the feedback attachments"):
        intake(files | {"L/S, B(b)/Svar/lab.py": "the instructor's"})


@pytest.mark.parametrize("form", ["5f0c1a2b-0000-4000-8000-00000000000{} anónimo", "00000000{} (anonymous)"])
def test_sakai_anonymous(intake, form):
    folders = [form.format(number) for number in (1, 2)]
    files = {f"L/{folder}/Adjuntos del envio/lab.py": "" for folder in folders}
    students = students_of(intake(files | {"L/grades.csv": ""}))
    assert {each.id: each.aliases for each in students.values()} == {f.split()[0]: (f,) for f in folders}


@pytest.mark.parametrize("suffix", [".tar.gz", ".rar", ".7z", ".docx", ".py.html"])
@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "{}/work",
        "sample_{0}_8{0}_work",
        "Sample_{}_assignsubmission_file_work",
        "Lab_{}_attempt_2031-03-04-21-07-55_work",
        "Lab/Sample, A({})/Submission attachment(s)/work",
    ],
)
def test_any_kind_of_file_makes_a_student(intake, form, suffix):
    download = intake({form.format(11) + ".py": "", form.format(22) + suffix: "?"})
    assert {each.id: each.has_files for each in students_of(download).values()} == {"11": True, "22": True}


@pytest.mark.parametrize("joint", ["/", "_"])
def test_sakai(intake, joint):
    paths = {
        "Sample, A (Al)(s_a)|timestamp.txt": "2031-03-04T21:07:55.123Z",
        "Sample, A (Al)(s_a)|Submission attachment(s)|my_lab.py": "a",
        "Sample, A (Al)(s_a)|Feedback Attachment(s)|lab.py": "the instructor's",
        "Sample, A (Al)(s_a)|comments.txt": "",
        "Sample, B(s_b)|Sample, B(s_b)_submissionText.html": "typed",
        "Team 1 (g-1)|Adjuntos del envío|lab.py": "g",
        "Team 1 (g-1)|timestamp.txt": "soon",
        "f3a anonymous|Submission attachment(s)|lab.py": "n",
        "grades.csv": "",
    }
    download = intake({f"Lab 2/{path.replace('|', joint)}": text for path, text in paths.items()})
    assert download.layout == "sakai"
    assert files_of(download) == {
        "f3a": {"lab.py": "n"},
        "g-1": {"lab.py": "g"},
        "s_a": {"my_lab.py": "a"},
        "s_b": {},
    }
    students = students_of(download)
    assert students["s_a"].submitted == datetime(2031, 3, 4, 21, 7, 55, 123000, UTC)
    assert "could not be read" in students["g-1"].notes[0]
    assert len(download.unplaced) == 1


METADATA = """\
---
submission_1:
  :submitters:
  - :name: !binary |-
      U2FtcGxlIMOJ
    :sid: 00417
    :email: a@example.edu
  - :name: Sample B
    :sid:
    :email: b@example.edu
  :results:
    output: 'Printed:

      ...
      :submitters: []

'
  :history:
  - :created_at: 2031-03-01 00:00:00.000000000 Z
  :created_at: 2031-03-04 13:07:55.500000000 -08:00
...
submission_2:
  :submitters:
  - {":name": Sample C, ":sid": "9", ":email": c@example.edu}
  :created_at: 2031-03-02 00:00:00 Z
submission_3:
  :submitters:
  - {":name": Sample C, ":sid": "9", ":email": c@example.edu}
  - {":name": Sample D, ":sid": "9", ":email": d@example.edu}
  :created_at: 2031-03-03 00:00:00 Z
"""


@pytest.mark.parametrize("wrapper", ["", "assignment_5001_export/"])
def test_gradescope(intake, wrapper):
    files = {f"{wrapper}submission_{number}/lab.py": str(number) for number in (1, 2, 3, 4)}
    download = intake(files | {f"{wrapper}submission_metadata.yml": METADATA})
    assert download.layout == "gradescope"
    graded = {student: files["lab.py"] for student, files in files_of(download).items()}
    assert graded == {"00417": "1", "b@example.edu": "1", "c@example.edu": "3", "d@example.edu": "3"}
    student = students_of(download)["00417"]
    assert (student.name, student.aliases, student.group) == (
        "Sample É",
        ("a@example.edu",),
        ("b@example.edu",),
    )
    assert student.submitted == datetime(2031, 3, 4, 21, 7, 55, 500000, UTC)
    assert unplaced(download) == [f"{wrapper}submission_2", f"{wrapper}submission_4"]


@pytest.mark.parametrize("wrapper", ["", "class/"])
def test_folders_files_and_zips(intake, wrapper):
    files = {
        "007/lab.py": "a",
        "007/env/pyvenv.cfg": "",
        "007/env/bin/tool.py": "",
        "007.zip": zipped({"lab.py": "twice"}),
        "b (1)/lab.py": "b",
        "c.d.py": "c",
        "c.d.pdf": "report",
        "e.zip": zipped({"lab.py": "e"}),
        "empty/": "",
        "f.csv": "",
        "lab.py": "the starter",
        ".DS_Store": "",
    }
    download = intake({wrapper + path: content for path, content in files.items()})
    assert download.layout == "folders"
    assert files_of(download) == {
        "007": {"lab.py": "a"},
        "b (1)": {"lab.py": "b"},
        "c.d": {"c.d.py": "c", "c.d.pdf": "report"},
        "e": {"e/lab.py": "e"},
        "empty": {},
    }
    assert unplaced(download) == [wrapper + name for name in ("007.zip", "f.csv", "lab.py")]


def test_a_class_of_one_is_not_a_wrapper(intake):
    assert list(files_of(intake({"a/lab.py": "", "a/util.py": "", "a/data/x.txt": ""}))) == ["a"]


def test_clones_are_also_known_by_login(intake):
    download = intake({f"cs-lab-{login}/.git/HEAD": "" for login in ("sample-a", "other")})
    assert {student.id: student.aliases for student in students_of(download).values()} == {
        "cs-lab-other": ("other",),
        "cs-lab-sample-a": ("sample-a",),
    }


def test_stems_are_safe_and_distinct(tmp_path):
    ids = [
        "Sam",
        "sam",
        "CON",
        "nul.x",
        "a:b",
        "a?b",
        "dot.",
        "é" * 200,
        "caf\u00e9",
        "cafe\u0301",
        "plain-7",
    ]
    download = read_download(as_zip(tmp_path, {f"{student}/lab.py": student for student in ids}))
    stems = {student.id: student.stem for student in students_of(download).values()}
    assert sorted(stems) == sorted(ids)
    assert stems.pop("plain-7") == "plain-7"
    assert len({stem.casefold() for stem in stems.values()}) == len(stems)
    assert all(stem.replace("-", "").replace("_", "").isalnum() and len(stem) < 40 for stem in stems.values())


@pytest.mark.parametrize(
    "bad", [zipped({"../lab.py": ""}), zipped({"lab.py": "x"})[:40]], ids=["path", "cut"]
)
def test_a_bad_zip_refuses_one_student(intake, bad):
    first, second = intake({"a_1_5_work.zip": bad, "b_2_6_lab.py": "b"}).entries
    with pytest.raises(SubmissionRefused):
        first.read(())
    assert second.read(()).files == {"lab.py": b"b"}


def test_refused_hand_ins_can_be_told_apart(intake):
    prints = [
        intake({"a/work.zip": data, "b/lab.py": ""}).entries[0].fingerprint() for data in ("x", "x", "xy")
    ]
    assert prints[0] == prints[1] != prints[2]


def test_links_and_the_output_are_not_students(tmp_path):
    folder = as_folder(tmp_path, {"a/lab.py": "", "out/grades.csv": ""})
    (folder / "b").symlink_to(folder / "a")
    download = read_download(folder, skip=[folder / "out"])
    assert (list(students_of(download)), unplaced(download)) == (["a"], ["b"])


def test_names_from_a_mac(tmp_path):
    path = tmp_path / "class.zip"
    path.write_bytes(zipped({"XXa/lab.py": "", "__MACOSX/._a": ""}).replace(b"XXa", "éa".encode()))
    assert list(students_of(read_download(path))) == ["éa"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"lab.py": "", "util.py": ""}, "one submission, not a class"),
        ({"notes.txt": ""}, "no submissions .* notes.txt"),
        ({"submission_metadata.yml": "a: [", "submission_1/lab.py": ""}, "yml cannot be read"),
    ],
)
def test_what_is_no_class(intake, files, message):
    with pytest.raises(FairmarkError, match=message):
        intake(files)


def test_a_download_that_was_cut_short(tmp_path):
    path = as_zip(tmp_path, {"a/lab.py": ""})
    path.write_bytes(path.read_bytes()[:30])
    with pytest.raises(FairmarkError, match="whole zip"):
        read_download(path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_read_one_zip_at_once(tmp_path):
    texts = {f"s{number}": str(7 ** (4000 + number)) * 9 for number in range(150)}
    download = read_download(as_zip(tmp_path, {f"{name}/lab.py": text for name, text in texts.items()}))

    def read_all():
        assert files_of(download) == {name: {"lab.py": text} for name, text in texts.items()}

    workers = [multiprocessing.get_context("fork").Process(target=read_all) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
