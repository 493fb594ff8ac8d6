import gzip
import io

import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk

FILE = """run,t,x,push,r,done
a,0,-0.5,None,1.125,False
a,1,1.25,go,-2,False
a,2,2.5,None,3,True
b,0,7.5,go,4,False
b,1,8.5,go,5,False
"""
ROWS = [[-0.5, "None", 1.125, 1.25, False], [1.25, "go", -2, 2.5, False]]
ROWS += [[2.5, "None", 3, 2.5, True], [7.5, "go", 4, 8.5, False]]
NAMES = {"state": "x", "action": "push", "reward": "r", "terminated": "done"}
NAMES |= {"episode": "run", "step": "t"}
GERMAN = FILE.replace(",", ";").replace(".", ",")


def read(text, **options):
    data = rk.Transitions.from_csv(io.BytesIO(text.encode()), **NAMES | options)
    return data.to_frame().drop(columns="episode").to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        *(FILE.replace(",", sep) for sep in (";", "\t", "|", " ", "   ", " , ")),
        GERMAN,
        GERMAN.replace(";", "\t").replace("-", "−"),
        '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        "sep=;\n" + GERMAN,
        'Log of x, "run" 7\n\nmade by;me\n"two\nlines"\n' + FILE,
        "# " + FILE.replace(",", " "),
        FILE.replace("run,t,x,push,r,done", "Run,T,X,PUSH,R,Done"),
        FILE.replace("e\n", "e,\n").replace("done,", "done") + ",,,,,\n\n",
        FILE.replace("8.5,go,5,False", "8.5,NA,NA,NA"),
        FILE.replace("7.5", "７.５").replace("1.25", "1.25E+00"),
    ],
)
def test_files_as_people_save_them(text):
    assert read(text) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "file is empty"),
        (FILE.split("\n", 1)[1], "header with the columns"),
        (FILE.replace("push", "move"), r"'push' is missing.*'done'\]\.$"),
        (FILE.replace("run,t", "run,x"), "'x' appears more than once"),
        ("Title\n\n" + FILE.replace("2.5", ""), "'x', row 6, is empty"),
        (FILE.replace("1.25", "1,25"), "Row 3 has more cells"),
        (FILE.replace(".", ","), "Row 2 has more cells"),
        (FILE.replace("1.25", "1,2,5"), "line 3.*needs quotes"),
        (FILE.replace("go,4", '"go,4'), "quote is never closed"),
        *(
            (FILE + total, "row 7.*a total")
            for total in ("Total,,19.25,,11.125,", ",,,,11.125,1", "Sum,4,19.25,go,11.125,2")
        ),
        (FILE + FILE, "Row 7.*header"),
        (FILE.replace("1.25", '"1,25"'), "'x', row 3.*other rows have a decimal point"),
    ],
)
def test_flawed_files(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("reader", [rk.Transitions.from_csv, rk.Transitions.from_frame])
def test_a_missing_or_misspelled_keyword_is_named_with_its_reader(reader):
    with pytest.raises(TypeError, match=f"{reader.__name__}.*missing.*'terminated'"):
        reader("log.csv", state="x", action="push", reward="r")
    with pytest.raises(TypeError, match=f"{reader.__name__}.*'steps'"):
        reader("log.csv", **NAMES, steps="t")


def rewards(cells, x="0", sep=";", **options):
    rows = [["x", "a", "r"], *([x, "0", f'"{cell}"'] for cell in cells)]
    file = io.StringIO("\n".join(sep.join(row) for row in rows))
    names = {"state": "x", "next_state": "x", "action": "a", "reward": "r", "terminated": False}
    return rk.Transitions.from_csv(file, **names | options).rewards.tolist()


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,250", "0,5"], {}, [1.25, 0.5]),
        (["1,250"], {"x": "0,5"}, [1.25]),
        (["1.250"], {"x": "0.5"}, [1.25]),
        (["1.250"], {"sep": ","}, [1.25]),
        (["1,250", "1,000.5"], {}, [1250, 1000.5]),
        (["1.250", "1.000.000"], {}, [1250, 1e6]),
        (["2,452"], {"x": "1,234.56"}, [2452]),
        (["2.452"], {"x": "1.234,56"}, [2452]),
        (["1 250,5"], {}, [1250.5]),
    ],
)
def test_other_cells_settle_a_separator(cells, options, expected):
    assert rewards(cells, **options) == expected


@pytest.mark.parametrize(
    ("cell", "options"),
    [("1,250", {}), ("1,250", {"x": "0.5", "sep": ","}), ("1.250", {}), ("1.250", {"x": "0,5"})],
)
def test_a_number_that_reads_two_ways_needs_the_option_that_its_message_gives(cell, options):
    mark, other = (",", ".") if "," in cell else (".", ",")
    advice = f"'r', row 2.*(?=.*decimal='{other}' for 1250)(?=.*decimal='{mark}' for 1.25)"
    with pytest.raises(ValueError, match=advice):
        rewards([cell], **options)
    assert rewards([cell], decimal=other, **options) == [1250]
    assert rewards([cell], decimal=mark, **options) == [1.25]


def test_a_late_thousands_point_is_not_read_as_a_decimal_one():
    with pytest.raises(ValueError, match=r"row 302, is '1\.250'"):
        rewards(["7"] * 300 + ["1.250"], x="0,5")


def test_encodings_and_compression_are_left_to_pandas(tmp_path):
    path = tmp_path / "log.csv.gz"
    path.write_bytes(gzip.compress(FILE.replace("go", "décoller").encode("cp1252")))
    with pytest.raises(ValueError, match=r"not utf-8 text.*encoding="):
        rk.Transitions.from_csv(path, **NAMES)
    data = rk.Transitions.from_csv(str(path), **NAMES, encoding="cp1252")
    assert data.action_labels.tolist() == ["None", "décoller"]


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", ",")])
def test_random_tables_survive_a_file(sep, decimal):
    rng = np.random.default_rng(0)
    states = rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-9, 9, (300, 1))
    actions, ended = rng.choice([-1.5, 0, 2], 300), rng.random(300) < 0.2
    data = rk.Transitions(states, actions, states[:, 0], states[::-1], ended, "xy", rng.random(300))
    text = data.to_frame().to_csv(sep=sep, decimal=decimal)
    names = {name: name for name in ("action", "reward", "terminated", "weight")}
    names |= {"state": ["x", "y"], "next_state": ["next_x", "next_y"]}
    as_text = pd.read_csv(io.StringIO(text), sep=sep, dtype=str)
    for again in (
        rk.Transitions.from_csv(io.StringIO(text), **names),
        rk.Transitions.from_frame(as_text, **names),
    ):
        pd.testing.assert_frame_equal(again.to_frame(), data.to_frame(), rtol=1e-12, atol=0)


def as_r_writes_it(separator, quote, row_names):
    """R's write.table gives each row a name, and the header no cell for it."""
    header, *rows = (line.split(",") for line in FILE.splitlines())
    lines = [[f"{quote}{label}{quote}" for label in header]]
    lines += [[f"{quote}{name}{quote}", *row] for name, row in zip(row_names, rows, strict=True)]
    return "".join(separator.join(line) + "\n" for line in lines)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("separator", [",", " ", "\t", ";"])
@pytest.mark.parametrize("row_names", ["12345", "72945", "vwxyz"])
def test_row_names_as_r_writes_them(separator, row_names):
    assert read(as_r_writes_it(separator, '"', row_names)) == ROWS
    with pytest.warns(UserWarning, match="first cell is taken for the row's name"):
        assert read(as_r_writes_it(separator, "", row_names)) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        "19,5,1,-1\n21,25,0,0",  # a decimal comma
        "7,1,1,250.5\n8,0,2,300.5",  # thousands
        "0.5,1,-1,note\n1.5,0,-2,note",  # a last column with no name
        "1,a,-1,note\n1,b,-2,note",
    ],
)
def test_other_extra_cells_are_not_taken_for_row_names(rows):
    names = {"state": "x", "action": "a", "reward": "r", "terminated": True}
    with pytest.raises(ValueError, match="Row 2 has more cells"):
        rk.Transitions.from_csv(io.StringIO("x,a,r\n" + rows), **names)


def test_row_names_are_told_from_a_separator_at_the_end_of_each_row():
    text = as_r_writes_it(",", '"', "12345")
    assert read(text.replace("\n", ",\n")) == ROWS
    header, rows = text.split("\n", 1)
    assert read(header + ',"note"\n' + rows.replace("\n", ",\n")) == ROWS
    names = {"state": "x", "action": "a", "reward": "r", "terminated": True}
    for rows in ("1,0,5,\n2,1,6,", '"1","0","5",\n"2","1","6",'):
        data = rk.Transitions.from_csv(io.StringIO("x,a,r\n" + rows), **names)
        assert data.rewards.tolist() == [5, 6]
