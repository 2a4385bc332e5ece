import datetime as dt

import openpyxl
import pandas
import pytest
from corpora import make_tree
from hypothesis import given
from hypothesis import strategies as st
from support import run_command

import voxtally
from voxtally.stats.dates import Moment, read_moments

HOUR = "start,end,label\n0,1800,female\n1800,3600,male\n"


@pytest.fixture
def results(tmp_path):
    for name in ("one/0600.mp3.csv", "two/0600.mp3.csv"):
        (tmp_path / "r" / name).parent.mkdir(parents=True)
        (tmp_path / "r" / name).write_text(HOUR)
    return tmp_path / "r"


@pytest.fixture
def minutes(results, tmp_path):
    """The minutes of speech in each group, with this text as the metadata."""

    def run(table, by, folder=results, **options):
        if isinstance(table, str | bytes):
            (tmp_path / "table.csv").write_bytes(table.encode() if isinstance(table, str) else table)
            table = tmp_path / "table.csv"
        found = voxtally.tally(folder, by.split(","), metadata=table, **options)
        assert not found.errors
        return {"/".join(group.key): group.speech_seconds / 60 for group in found.groups}

    return run


def two_rows(header, one, two):
    return f"path,{header}\none/0600.mp3,{one}\ntwo/0600.mp3,{two}\n"


@pytest.mark.parametrize(
    ("header", "one", "two"),
    [
        ("recorded_at", "1/13/2025 6:00", "2/3/2025 18:00"),
        ("recorded_at", "13/1/25 06:00", "3/2/25 18:00:00"),
        ("recorded_at", "1-13-25 6:00 AM", "2-3-25 6:00\u202fPM"),
        ("recorded_at", "13-Jan-25 06:00", '"Monday, February 3, 2025 6 pm"'),
        ("recorded_at", "2025/01/13 6h00", "2025-02-03T18:00:00+01:00"),
        ("recorded_at", "45670.25", "45691.75"),
        ("Date,Time", "13.01.2025,06.00", "03.02.2025,18.00.00"),
        ("date,start_time", "20250113,600", "20250203,1800"),
        ("recorded_at,time", "2025-01-13,6:00", "2025-02-03,18:00"),
    ],
)
def test_a_column_of_dates_is_read_as_a_whole(header, one, two, minutes):
    assert minutes(two_rows(header, one, two), "day,hour") == {"2025-01-13/06": 60, "2025-02-03/18": 60}


@given(
    moments=st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), min_size=1, max_size=4),
    spelling=st.sampled_from(
        ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M", "%d %b %Y %H:%M"]
    ),
)
def test_dates_are_read_rightly_or_refused_as_ambiguous(moments, spelling):
    expected = {one.strftime(spelling): Moment(one.date(), dt.time(one.hour, one.minute)) for one in moments}
    try:
        found = read_moments(dict.fromkeys(expected, "here"))
    except voxtally.FormatError as error:
        assert error.remedy[1] == "date_order" and "/" in spelling
        found = read_moments(dict.fromkeys(expected, "here"), "dmy" if spelling.startswith("%d") else "mdy")
    assert found == expected


@pytest.mark.parametrize(
    ("table", "by", "cause"),
    [
        (two_rows("recorded_at", "1/2/2025 6:00", "3/4/2025 6:00"), "day", "its month first.*date_order="),
        (two_rows("date", "25/03/01", "25/03/02"), "day", "or its year.*date_order="),
        (two_rows("date", "13/1/2025", "1/13/2025"), "day", "no one order"),
        (two_rows("date", "31/2/2025", "1/1/2025"), "day", "line 2: '31/2/2025' is not a date"),
        (two_rows("date", "March 2025", "March 2025"), "day", "not a date"),
        (two_rows("recorded_at", "2025-01-13", "2025-01-14"), "hour", "no time of day"),
        (two_rows("date", "2025-01-13", "2025-01-14"), "hour", "no time of day"),
        (two_rows("channel", "One", "Two"), "chanel", "no column 'chanel'.*path, channel"),
        ("path,channel\nthree/0700.mp3,Three\n", "channel", "lists three/0700.mp3, .* one/0600.mp3"),
        (two_rows("start,end,show", "0:00,0:30,a", "0:00,0:30,b"), "show", "ambiguous.*schedule_times="),
        (two_rows("start,end,show", "06:00,06:30,a", "06:00,06:30,b"), "show", "ambiguous.*schedule_times="),
        (two_rows("start,end,show", "6:00:00,6:30:00,a", "6:00:00,7:00:00,b"), "show", "outside.*schedule_times="),
        ("path,time,start,end,show\n0600.mp3,6:00,6:00:00,6:30:00,a\n", "show", "ambiguous.*schedule_times="),
        ("path,start,end,show\n0600.mp3,6 AM,7 AM,a\n", "show", "when recordings began"),
    ],
)
def test_metadata_that_is_unclear_is_one_error(table, by, cause, minutes):
    with pytest.raises(voxtally.FormatError, match=cause):
        minutes(table, by)


def test_options_settle_what_is_unclear(minutes):
    dates = two_rows("date", "1/2/2025", "3/4/2025")
    assert list(minutes(dates, "month", date_order="dmy")) == ["2025-02", "2025-04"]
    assert minutes(dates, "hour", date_order="mdy", start_time="6:30") == {"06": 60, "07": 60}
    assert minutes(dates, "hour", date_order="mdy", time_pattern="%H%M") == {"06": 120}
    assert list(minutes(dates, "date")) == ["1/2/2025", "3/4/2025"]
    schedule = "path,start,end,show\n0600.mp3,0:00,0:30,a\n"
    assert minutes(schedule, "show", schedule_times="hours")["a"] == 60
    assert minutes(schedule, "show", schedule_times="minutes")["a"] == 1
    assert minutes(schedule, "show", schedule_times="clock", start_time="23:50")["a"] == 60


@pytest.mark.parametrize(
    ("began", "times"),
    [
        ("2025-03-31 06:50", ["06:00", "06:57", "08:00"]),
        ("2025-03-31 23:50", ["23:30", "23:57", "1:00"]),
        ("2025-03-31 06:50", ["6:00 AM", "6:57 AM", "8:00 AM"]),
        ("2025-03-31 23:55", ["2025-03-31 23:00", "2025-04-01 00:02", "2025-04-01 02:00"]),
        ("2025-03-31 06:50", ["0:00:00", "0:07:00", "1:00:00"]),
    ],
)
def test_a_schedule_may_go_by_the_clock(began, times, minutes):
    rows = [f"0600.mp3,{began},{times[index]},{times[index + 1]},{show}\n" for index, show in enumerate("ab")]
    assert minutes("path,recorded_at,start,end,show\n" + "".join(rows), "show") == {"a": 14, "b": 106}


@pytest.mark.parametrize(
    "table",
    [
        "path,start,duration,show\n0600.mp3,0,420,a\n0600.mp3,420,4000,b\n",
        "path,start,show\n0600.mp3,0:07:00,b\n0600.mp3,0,a\n",
        "path,time,start,show\n0600.mp3,6:50,6:00,a\n0600.mp3,,6:57,b\n",
    ],
)
def test_a_schedule_may_give_no_ends(table, minutes):
    assert minutes(table, "show") == {"a": 14, "b": 106}


def test_a_row_never_describes_another_folders_recording(minutes, results, tmp_path):
    assert minutes(two_rows("channel", "One", "Two"), "channel", results / "two") == {"Two": 60}
    assert minutes("path,channel\nD:\\radio\\two\\0600.mp3,Two\n", "channel", results / "two") == {"Two": 60}
    list(voxtally.segment_archive(make_tree(tmp_path / "in", ["two/0600.mp3"]) / "two", tmp_path / "flat", jobs=1))
    for folder in (results / "two", results / "two" / "0600.mp3.csv", tmp_path / "flat"):
        with pytest.raises(voxtally.FormatError, match="no path in it matches"):
            minutes("path,channel\none/0600.mp3,One\n", "channel", folder)


def test_two_rows_that_fit_are_not_chosen_between(results, tmp_path):
    (tmp_path / "table.csv").write_text("path,show\na/0600.mp3,x\nb/0600.mp3,y\n")
    found = voxtally.tally(results / "one", "show", metadata=tmp_path / "table.csv")
    assert "both a/0600.mp3 and b/0600.mp3" in found.errors[0]


def test_excels_csv_keeps_its_accents(minutes):
    assert minutes(two_rows("chaîne", "Télé 1", "Télé 2").encode("cp1252"), "chaîne") == {"Télé 1": 60, "Télé 2": 60}


def test_metadata_may_be_a_data_frame(minutes):
    frame = pandas.DataFrame(
        {
            "path": ["one/0600.mp3", "two/0600.mp3"],
            "recorded_at": pandas.to_datetime(["2025-01-02 00:00", "2025-02-01 06:00"]),
            "end": pandas.to_timedelta(["1h", None]),
            "number": [1, None],
        }
    )
    expected = {"/2025-02-01/06": 60, "1/2025-01-02/00": 60}
    assert minutes(frame, "number,day,hour") == minutes(frame.set_index("path"), "number,day,hour") == expected


def test_workbooks_go_in_and_come_out(results, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    sheet.append(["Schedule for February"])
    sheet.append(["Path", "Date", "Time", "Start", "End", "Show"])
    sheet.append(["0600.mp3", dt.date(2025, 2, 1), dt.time(6), dt.timedelta(0), dt.timedelta(minutes=40), "'=1+1"])
    sheet.append([None, None, None, dt.timedelta(minutes=40), dt.timedelta(hours=1), "Télé; 2"])
    sheet.merge_cells("A3:A4")
    book.save(tmp_path / "in.xlsx")
    done = run_command(
        "stats", results, "--metadata", "in.xlsx", "--by", "show,day,hour", "-o", "out.xlsx", cwd=tmp_path
    )
    assert done.returncode == 0
    header, first, second = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(max_col=6)
    assert [cell.value for cell in header] == ["show", "day", "hour", "female_seconds", "male_seconds", "female_share"]
    assert [cell.value for cell in first] == ["=1+1", "2025-02-01", "06", 3600, 1200, 0.75]
    assert (first[0].data_type, first[5].number_format, second[0].value) == ("s", "0.0%", "Télé; 2")


def test_a_broken_workbook_is_named(minutes, tmp_path):
    (tmp_path / "broken.xlsx").write_text("path,channel\n")
    with pytest.raises(voxtally.FormatError, match=r"broken\.xlsx: not an Excel workbook"):
        minutes(tmp_path / "broken.xlsx", "channel")
