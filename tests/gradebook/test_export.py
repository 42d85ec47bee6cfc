"""`fairmark export` fills the right cells, keeps the others, and accounts for everyone."""

import pytest
from support.downloads import roster_of, standing, store

from fairmark.cli import parse
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.roster import ManualCheck

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (3106),Lab 2 (3107),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,20.00,(read only)
"Sample, É",4101,00417,sa,A,09.50,{},95
"Sample, É",4102,4101,sb,A,EX,{},
"""

MOODLE = """\
Identifier,"Full name",Group,Grade,"Maximum Grade","Last modified (grade)"
Participant 58,Sample A,Team Red,{},20.00,-
Participant 59,Sample B,Team Blue,{},20.00,-
Participant 60,Sample C,Team Blue,{},20.00,-
"""
GERMAN = """\
ID,Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in58,Sample A,a@example.edu,,Rot,{0},{2},-
Teilnehmer/in59,Sample B,b@example.edu,,Blau,{1},{2},-
"""
QUIZ = "Student,ID,SIS Login ID,Section,Quiz 31 (9)\nPoints Possible,,,,20\nSample,4101,sa,A,18\n"


def canvas_upload(first=None, second=None):
    """What goes back to Canvas: the ids, one column, and only the rows that have a grade."""
    rows = [(first, "4101,00417,sa"), (second, "4102,4101,sb")]
    return (
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (3107)\n,,,,,Manual Posting\n"
        "Points Possible,,,,,20.00\n"
        + "".join(f'"Sample, É",{ids},A,{grade}\n' for grade, ids in rows if grade is not None)
    )


@pytest.fixture
def export(tmp_path):
    def run(roster, platform, sheet=None, *options, encoding="utf-8"):
        store(tmp_path, roster)
        if sheet is not None:
            (tmp_path / "sheet.csv").write_bytes(sheet.encode(encoding))
            options = (*options, f"--sheet={tmp_path / 'sheet.csv'}")
        words = ["export", str(tmp_path), f"--to={platform}", f"--out={tmp_path / 'up.csv'}", *options]
        args = parse(words)
        assert args.run(args) == 0
        return (tmp_path / "up.csv").read_bytes().decode(encoding)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_canvas_ids_are_never_taken_for_other_ids(export, capsys, encoding):
    roster = roster_of(standing("4101", 17.5), standing("417", 3, name="\x1b[2J"), layout="canvas")
    assert export(roster, "canvas", CANVAS.format(1, 2), encoding=encoding) == canvas_upload(17.5)
    said = capsys.readouterr().out
    assert "Unmatched, as the sheet has no such id (1):\n  417 (\\x1b[2J)\n" in said
    assert "In the sheet, with no submission (1):\n  4102\n" in said
    assert "Replaced a grade that was in the sheet (1):\n  4101: 1 is now 17.5\n" in said


def test_other_ids_are_sought_in_every_id_column(export):
    roster = roster_of(standing("417", 1), standing("lab-SB", 2, aliases=("SB",)))
    assert export(roster, "canvas", CANVAS.format("", "")) == canvas_upload(1, 2)


@pytest.mark.parametrize("ids", [["4101"], ["sa", "00417"]], ids=["two rows", "two students"])
def test_a_doubtful_match_is_no_match(export, capsys, ids):
    sheet = CANVAS.format("", "")
    assert export(roster_of(*(standing(each, 5) for each in ids)), "canvas", sheet) == canvas_upload()
    assert f"fits more than one person ({len(ids)})" in capsys.readouterr().out


def test_an_exact_id_beats_one_that_lost_its_zeros(export):
    assert export(roster_of(standing("007", 5)), "sakai", "ID,grade\n007,\n7,\n") == "ID,grade\n007,5\n"


def test_columns_in_another_order(export):
    sheet = "Lab 2 \uff083107\uff09,Lab 1 (3106),Section,ID,Student\n{},1,A,4101.0,x\n"
    roster = roster_of(standing("4101", 5), layout="canvas")
    assert (
        export(roster, "canvas", sheet.format(""))
        == "Student,ID,Section,Lab 2 \uff083107\uff09\nx,4101.0,A,5\n"
    )


def test_unfinished_grades_are_left_out(export, capsys, tmp_path):
    roster = roster_of(
        standing("sa", 9), standing("sb", 4, grader_error=True), manual=[ManualCheck("m", "M", 5)]
    )
    sheet = CANVAS.format("", 6)
    assert export(roster, "canvas", sheet) == canvas_upload()
    said = capsys.readouterr().out
    assert "waiting for manual marks (1):\n  sa\n" in said
    assert "the grader failed (1):\n  sb\n" in said
    assert export(roster, "canvas", sheet, "--unfinished") == canvas_upload(9)
    (tmp_path / "marks.csv").write_text("student,m,override\nsa,2.5,\nsb,,excused\n")
    assert export(roster, "canvas", sheet) == canvas_upload(11.5, "EX")


def test_another_maximum_needs_a_decision(export):
    roster, sheet = roster_of(standing("sb", 13.33)), CANVAS.format("", "")
    with pytest.raises(FairmarkError, match=r"out of 10\.00, and the assignment is out of 20"):
        export(roster, "canvas", sheet, "--column=lab 1")
    assert export(roster, "canvas", sheet, "--column=3106", "--scale").endswith(
        ',10.00\n"Sample, É",4102,4101,sb,A,6.67\n'
    )
    assert export(roster, "canvas", sheet, "--column=lab 1", "--no-scale").endswith(",sb,A,13.33\n")


def test_a_moodle_team_is_not_the_participant_with_its_number(export, capsys):
    roster = roster_of(standing("58", 12, name="Team Blue"), layout="moodle")
    assert export(roster, "moodle", MOODLE.format("", "", "")) == MOODLE.format("", 12, 12)
    sheet = MOODLE.format("", "", "").replace("Group", "Section")
    assert export(roster, "moodle", sheet) == sheet
    assert "does not have that name (1):\n  58 (Team Blue)" in capsys.readouterr().out


def test_moodle_blind_marking_older_groups_and_extra_credit(export, capsys):
    students = [standing("58", 23, name="Participant"), standing("59", 8, name="Lab A-Sample B")]
    sheet = MOODLE.format("", "", "")
    assert export(roster_of(*students, layout="moodle"), "moodle", sheet) == MOODLE.format(20, 8, "")
    assert "Cut to 20.00" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("downloaded", "listed"),
    [
        ("Pat OBrien", "Pat O'Brien"),
        ("ONeil", "O\u2019Neil"),
        ("A BC", "A B/C"),
        ("Sample A b", "Sample A_b"),
    ],
)
def test_moodle_drops_characters_from_names(export, downloaded, listed):
    sheet = MOODLE.replace("Sample A", listed)
    roster = roster_of(standing("58", 7, name=downloaded), layout="moodle")
    assert export(roster, "moodle", sheet.format("", "", "")) == sheet.format(7, "", "")


def test_moodle_drops_characters_from_the_names_of_teams(export):
    sheet = MOODLE.replace("Team Blue", "R&D: Blue")
    roster = roster_of(standing("3", 7, name="Ramp;D Blue"), layout="moodle")
    assert export(roster, "moodle", sheet.format("", "", "")) == sheet.format("", 7, 7)


def test_a_student_number_is_not_a_moodle_participant(export):
    sheet = "Identifier,ID number,Grade\nParticipant 58,59,{}\nParticipant 60,61,{}\n"
    roster = roster_of(standing("58", 1), standing("61", 2))
    assert export(roster, "moodle", sheet.format("", "")) == sheet.format("", 2)


def test_moodle_says_how_to_upload_again(export, capsys):
    export(roster_of(standing("58", 7, name="Sample A"), layout="moodle"), "moodle", MOODLE.format(5, "", ""))
    assert "Allow updating records" in capsys.readouterr().out


def test_english_moodle_always_gets_a_decimal_point(export):
    sheet = "Identifier;Grade;Maximum grade\nParticipant 58;{};20,00\n"
    assert export(
        roster_of(standing("58", 7.5), layout="moodle"), "moodle", sheet.format("")
    ) == sheet.format(7.5)


def test_translated_moodle_needs_no_column(export):
    sheet = GERMAN.format("", "", '"20,00"')
    teams = roster_of(standing("59", 7.5, name="Rot"), layout="moodle")
    assert export(teams, "moodle", sheet) == GERMAN.format('"7,5"', "", '"20,00"')
    assert export(roster_of(standing("b@example.edu", 3)), "moodle", sheet) == GERMAN.format("", 3, '"20,00"')


@pytest.mark.parametrize(
    ("header", "row", "grade"),
    [
        ("Identificador;ID;Apellido;Nombre;nota", "a;a;S;A;{}", "7,5"),
        ("Groupe;Identifiant;Membres;note;Date;Retard", "Un;a;S;{};;", "7,5"),
        ("ID anzeigen,ID,Nachname,Vorname,Bewertung", "a,a,S,A,{}", '"7,5"'),
        ("ID,ID,姓,名,成績,提出日,遅延", "a,a,S,A,{},,", "7.5"),
        ("Display ID,ID,Last Name,First Name,Mark", "a,a,S,A,{}", "7.5"),
    ],
)
def test_translated_sakai(export, header, row, grade):
    sheet = f"Tarea{';' if ';' in header else ','}SCORE_GRADE_TYPE\n\n{header}\n{row}\n"
    assert export(roster_of(standing("a", 7.5)), "sakai", sheet.format("")) == sheet.format(grade)


@pytest.mark.parametrize("ids", ["Last Name,First Name,Username", "Achternaam,Voornaam,Gebruikersnaam"])
def test_blackboard_gets_one_column_and_only_the_graded_rows(export, ids):
    ours = "Lab 2 [Total Pts: 20 Score] |2"
    sheet = f"{ids},Quiz [Total Pts: 5 Score] |1,{ours},Feedback to Learner\nS,A,a,4,,old\nS,B,b,5,9,old\n"
    roster = roster_of(standing("a", 7.5), standing("5", 1))
    assert export(roster, "blackboard", sheet) == f"{ids},{ours}\nS,A,a,7.5\n"


def test_the_sheet_is_not_overwritten_with_a_part_of_it(export, tmp_path):
    with pytest.raises(FairmarkError, match="with a part of it"):
        export(roster_of(standing("sa", 1)), "canvas", CANVAS, f"--out={tmp_path / 'sheet.csv'}")


def test_a_translated_worksheet(export):
    roster = roster_of(standing("58", 7.5, name="Sample A"), layout="moodle")
    sheet = 'ID,Name,Bewertung,Bestwertung\r\nTeilnehmer/in58,Sample A,{},"20,00"\r\n'
    with pytest.raises(FairmarkError, match="not in English"):
        export(roster, "moodle", sheet.format(""))
    assert export(roster, "moodle", sheet.format(""), "--column=Bewertung") == sheet.format('"7,5"')


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        (
            "canvas",
            "Student,ID,SIS User ID,SIS Login ID,Section,Lab 2\r\nPoints Possible,,,,,20\r\n"
            '"\'=A1, =B",,007,007,,7.5\r\n',
        ),
        ("blackboard", '"Username","Lab 2"\r\n"007","7.5"\r\n'),
        (
            "sakai",
            '"Lab 2","SCORE_GRADE_TYPE"\r\n""\r\n"Display ID","ID","Last Name","First Name","grade"\r\n'
            '"007","007","\'=A1","\'=B","7.5"\r\n',
        ),
    ],
)
def test_without_a_sheet(export, platform, expected):
    roster = roster_of(standing("007", 7.5, name="=A1, =B"), standing("waiting"))
    assert export(roster, platform) == expected


@pytest.mark.parametrize(
    ("layout", "platform", "sheet", "options", "message"),
    [
        ("canvas", "moodle", MOODLE, [], "Canvas's ids"),
        ("folders", "sakai", "ID,grade\nsb,", [], "Nobody in the class"),
        ("folders", "canvas", None, ["--out=."], "is not a file"),
        ("folders", "moodle", None, [], "Give --sheet"),
        ("folders", "canvas", MOODLE, [], "no header row"),
        (
            "folders",
            "canvas",
            CANVAS.replace("Lab 2", "Lab 3"),
            [],
            r"--column. It has 'Lab 1 \(3106\)', 'Lab 3",
        ),
        ("folders", "canvas", CANVAS, ["--column=ID"], "which column"),
        ("folders", "canvas", CANVAS, ["--column=Section"], "which column"),
        ("folders", "canvas", QUIZ, [], r"--column. It has 'Quiz 31 \(9\)'"),
        ("folders", "canvas", QUIZ, ["--column=Quiz 3"], "which column"),
        ("folders", "blackboard", "Username,Quiz 3 [Total Pts: 20 Score] |9\nsa,", [], "which column"),
        (
            "folders",
            "blackboard",
            "Username,Lab 2 [Total Pts: 20 Percentage] |9\nsa,",
            [],
            "display to Score",
        ),
        ("moodle", "moodle", None, [], "Give --sheet"),
        ("folders", "sakai", "T;X\n\nA;ID;Apellido;Nombre;nota;mío\nsa;sa;S;A;;", [], "which column"),
        ("sakai", "sakai", None, [], "Give --sheet"),
        ("folders", "canvas", CANVAS.replace('"', ""), [], "line 4: It has more cells"),
        ("folders", "sakai", "Lab,LETTER_GRADE_TYPE\nID,grade\nsa,", [], "Set its scale to points"),
        ("folders", "sakai", "ID,grade\nsa,", ["--scale"], "needs a maximum"),
    ],
)
def test_refusals(export, tmp_path, layout, platform, sheet, options, message):
    with pytest.raises(FairmarkError, match=message):
        export(roster_of(standing("sa", 1), layout=layout), platform, sheet, *options)
    assert not (tmp_path / "up.csv").exists()


@pytest.mark.parametrize(
    "sheet", ['Identifier,Grade,Scale\nParticipant 58,,"Fail\nPass"\n', GERMAN.format("", "", '"1\n2\n3"')]
)
def test_a_moodle_scale_is_refused(export, sheet):
    with pytest.raises(FairmarkError, match="on a scale"):
        export(roster_of(standing("58", 1, name="Sample A"), layout="moodle"), "moodle", sheet)


def test_the_marks_are_neither_ignored_nor_overwritten(export, tmp_path):
    (tmp_path / "marks.csv").write_text("student,override\nsa,ten\n")
    with pytest.raises(FairmarkError, match="line 2: For sa, override: 'ten'"):
        export(roster_of(standing("sa", 1)), "canvas")
    with pytest.raises(FairmarkError, match="would overwrite"):
        export(roster_of(standing("sa", 1)), "canvas", None, f"--out={tmp_path / 'marks.csv'}")
