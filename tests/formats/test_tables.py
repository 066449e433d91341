import gzip

import pytest

from refsvm._errors import InputError

BODY = "1.5,2000.25,cat\n-3,0.5,bär\n4,1e-3,cat\n0,7,bär\n"
CLEAN = "a,b,kind\n" + BODY
X = [[1.5, 2000.25], [-3, 0.5], [4, 0.001], [0, 7]]
Y = ["cat", "bär", "cat", "bär"]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "no header": BODY,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.partition("\n")[2],
    "decimal commas, spaces": GERMAN.replace(";", " "),
    "grouped": GERMAN.replace("2000", "2.000"),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()
    ),
    "quoted thousands": CLEAN.replace("2000.25", '"2,000.25"'),
    "line break in a name": CLEAN.replace("a,b,", '"a\n(cm)",b,'),
    "title": "Animals, measured in 2024\n\n" + CLEAN,
    "title as wide as the table": "Animals, all, weighed\na,b,label\n" + BODY,
    "padded title": "Animals,,\n,,\n" + CLEAN,
    "title, no header": "Animals\n" + BODY,
    "sep line": "sep=;\n" + GERMAN,
    "comments": "# made by hand, twice, badly\n" + CLEAN + "# end\n",
    "numpy header": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "an index saved twice": ",Unnamed: 0,a,b,kind\n"
    + "".join(f"{i},{i + 5},{line}\n" for i, line in enumerate(BODY.splitlines())),
    **{
        f"R's write.table {mark!r}": mark.join(['"a"', '"b"', '"kind"\n'])
        + "".join(f'"{2 * i}",{line}\n' for i, line in enumerate(BODY.splitlines())).replace(
            ",", mark
        )
        for mark in " \t,"
    },
    "names in brackets": "[mm],[kg],kind\n" + BODY,
    "numbered names": "0,1,label\n" + BODY,
    "label first": "Label,a,b\ncat,1.5,2000.25\nbär,-3,0.5\ncat,4,1e-3\nbär,0,7",
    "a total": CLEAN + "2.5,2007.751,Total\n",
    "doubled tabs": BODY.replace(",", "\t").replace("-3\t", "-3\t\t"),
    "quoted numbers for names": '"7","3","1"\n' + BODY,
    "minus sign": CLEAN.replace("-3", "\u22123"),
    "gzip": gzip.compress(CLEAN.encode()),
    **{
        encoding: CLEAN.replace("\n", "\r\n").encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "cp1252")
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_data(read, name):
    data = read(SAVED[name])
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)


def test_the_description_says_how_the_file_was_read(read):
    data = read(("Animals\n" + GERMAN).encode("cp1252"))
    assert data.describe().partition(": ")[2] == (
        '4 rows, 2 features, label in column 3 "kind" (csv, Windows-1252, semicolon-separated, '
        "decimal commas, header on line 2)\n"
        "note: skipped 1 line of title or comment (at line 1)"
    )
    assert data.lines.tolist() == [3, 4, 5, 6]
    assert data.to_dict().items() >= {"rows": 4, "label_column": 3, "decimal": ","}.items()


@pytest.mark.parametrize(
    ("contents", "flag", "options", "first_row"),
    [
        ("a;y\n1,234;1\n2;0\n", "--decimal", {"decimal": ","}, [1.234]),
        ("a;y\n1,234;1\n2;0\n", "--decimal", {"decimal": "."}, [1234]),
        ("a;y\n1.234;1\n2;0\n", "--decimal", {"decimal": ","}, [1234]),
        ("a;y\n1.234;1\n2,5;0\n", "--decimal", {"decimal": ","}, [1234]),
        ("400,410,kind\n1,2,1\n3,4,0\n", "--header", {"header": True}, [1, 2]),
        ("400,kind\n1,a\n2,b\n3,a\n4,b\n", "--no-header", {"header": False}, [400]),
        ("0,1,2,3\n5,6,7,1\n3,4,5,0\n", "--header", {"header": True}, [5, 6, 7]),
        ("0,1,2,0\n.5,6,7,1\n3,4,5,0\n", "--header", {"header": True}, [0.5, 6, 7]),
        ("0,0,1,2\n1,5,6,7\n0,3,4,5\n", "--header", {"header": True, "label": "01"}, [5, 6, 7]),
        ("0,1,0\n" + ".5,.5,1\n.2,.7,0\n" * 4, "--header", {"header": True}, [0.5, 0.5]),
        ("digit,p0,p1,p2\n1,0,9,0\n2,0,0,9\n1,0,3,0\n", "--label", {"label": "1"}, [0, 9, 0]),
        (
            "".join(f"{i % 3 + 1}{',0' * 9},{9 * (i == 5)}\n" for i in range(12)),
            "--label",
            {"label": "1"},
            [0] * 10,
        ),
        ("price,x1,x2\n7.5,0.5,1.5\n9.5,2.5,3.5\n", "--label", {"label": "1"}, [0.5, 1.5]),
        ("151,.1,.2,.3,.4\n75,.2,.1,.4,.3\n", "--label", {"label": "1"}, [0.1, 0.2, 0.3, 0.4]),
        ("5,0,7,0,1\n3,0,2,0,2\n", "--decimal", {"decimal": "."}, [5, 0, 7, 0]),
        ("1,0.5,2.5\n-1,1.5,3.5\n1,2,4.5\n", "--label", {"label": "1"}, [0.5, 2.5]),
        ("1,0.5,2\n-1,1.5,3\n1,2,2\n", "--label", {"label": "1"}, [0.5, 2]),
        ("0.5,2.5,\n1.5,3.5,\n2,4.5,\n", "--label", {"label": "2"}, [0.5]),
        ("class,age,ok\n1,20,1\n3,30,0\n", "--label", {"label": "OK"}, [1, 20]),
        ("label,a,target\n1,20,1\n3,30,0\n", "--label", {"label": "label"}, [20, 1]),
        ("name,a,y\nann,20,1\nbob,30,0\n", "--ignore", {"ignore": ["name"]}, [20]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read, contents, flag, options, first_row
):
    with pytest.raises(InputError, match=f"line [12].*column.*{flag}"):
        read(contents)
    assert read(contents, **options).X[0].tolist() == first_row


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (CLEAN + "1,n/a,cat\n", 'line 6, column "b": "n/a" is not a number'),
        (CLEAN + "1,,cat\n", 'line 6, column "b": the value is missing'),
        (CLEAN + "#N/A,1,cat\n", 'line 6, column "a"'),
        (CLEAN + "1,inf,cat\n", 'line 6, column "b": "inf" is not a finite'),
        (CLEAN + "1,1_0,cat\n", 'line 6, column "b"'),
        (CLEAN + "1,2,?\n", 'line 6, column "kind": the label is missing'),
        (CLEAN + "1,2,\n", 'line 6, column "kind": the label is missing'),
        (CLEAN + "1,2\n", "line 6, .* has 2 values"),
        (CLEAN + "1,5,2,cat\n", "line 6, column 4: .* has 4 values"),
        (CLEAN + "2.5,9,Total\n", "line 6: .* summary"),
        ("1.5,2\n2,3\n3,1\n1,2\n7.5,8\n", "line 5: this row of sums"),
        ("5,25,1,5,cat\n4,05,2,75,dog\n", "column 2: may hold the decimals"),
        ("a,b,kind\n5,25,1,5,cat\n4,5,2,75,dog\n", "line 2, .* decimal commas"),
        (CLEAN.encode("utf-16-le"), "--encoding .* utf-16-le"),
        (CLEAN + CLEAN, "line 6, .* header is repeated"),
        (CLEAN + '1,2,"cat\n3,4,cat\n', "line 6, column 5: a quote"),
        (CLEAN + '1,2,"cat\n3,4,cat"\n', "line 6, column 5: a quote"),
        (GERMAN + "0.5;1;cat\n", "line 6, .* decimal comma"),
        ("n/a,2,cat\n" + BODY, "line 1, column 1"),
        ("n/a,?,cat\n" + BODY, "line 1, column 1"),
        ("oops,2,cat\n" + BODY, "line 1, column 1"),
        ("cat,1\ndog,2\nkind,a\ncat,3\n", "line 1: the label may be"),
        ("1,2\n" + BODY, "line 1, .* has 2 values"),
        ("7\n" + BODY, "line 1, .* has 1 value"),
        ("aa yy\n7 0.5 1\n9 1.5 0\n", "line 2, .* has 3 values"),
        (CLEAN + "1,\n", "line 6, .* has 2 values"),
        pytest.param(CLEAN + f'1,2,"{"x" * 140_000}"\n', "line 6, .* 131,072 char", id="long cell"),
        ("% made by Weka\n\n@RELATION iris\n@DATA\n1,2\n", "is ARFF"),
        ('\ufeff [\n {"a": 1, "y": 2}\n]', "is JSON"),
        ("[[1, 2], [3, 4]]", "is JSON"),
        ("a,kind,red,blue\n1,0,True,False\n2,1,False,True\n", "dummy features.*--label"),
        (b"1,\x81a\n2,b\n", "is not text .* --encoding"),
        ("1,1\n2,0\n3,l\n", "line 3, column 2: the label"),
        ("1 a:0.5\n2 a:1.5\n", "line 1, column 2: .* damaged index:value"),
        ("".join(f"{i}.5,{i % 2},id{i}\n" for i in range(40)), "line 1, column 3: .* every row"),
        ("a,b,kind\n", "line 1: no rows"),
        ("1\n2\n", "no column of features"),
        ("", "no rows"),
        (b"1,2\n\x00\x01", "is not text"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(read, contents, message):
    with pytest.raises(InputError, match=message):
        read(contents)


def test_labels_that_differ_only_in_spelling_are_pointed_out(read):
    assert read(CLEAN + "1,2,Cat\n").notes == ('"cat" and "Cat" are different classes',)


def test_a_coordinate_called_y_is_not_the_label(read):
    assert read("x,y,side\n0,1,a\n1,0,b\n").feature_names == ("x", "y")


def test_an_unknown_label_column_lists_the_columns(read):
    with pytest.raises(InputError, match=r'no column "z"\. Give --label one of "a", "b", "kind"'):
        read(CLEAN, label="z")


def test_a_table_can_be_a_square_kernel(read):
    assert read("2,1,1\n1,3,-1\n", precomputed=True).precomputed
    with pytest.raises(InputError, match="must be square"):
        read(CLEAN, precomputed=True)


@pytest.mark.parametrize("header", ["", "a;b;label\n"])
def test_true_and_false_are_numbers_as_features_and_text_as_labels(read, header):
    data = read(header + "True;0.5;True\nFALSE;1.5;False\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 0.5], [0, 1.5]], ["True", "False"])


@pytest.mark.parametrize("text", ["1,007\n2,010\n", "007 1:1\n010 1:2\n"])
def test_a_label_with_leading_zeros_is_text_unless_numbers_are_needed(read, text):
    assert read(text).y.tolist() == ["007", "010"]
    assert read(text, numeric_labels=True).y.tolist() == [7, 10]


@pytest.mark.parametrize("label", ["°C", "À", "пёс", "猫", "\x1b[32m"])
def test_a_short_table_is_not_taken_for_another_encoding(read, label):
    for encoding in ("utf-8", "cp1252", "utf-16", "utf-32"):
        stored = f"76,{label}\n0,b\n55,{label}\n".encode(encoding, errors="ignore")
        if encoding != "cp1252" or label < "\xff":
            assert read(stored).y.tolist() == [label, "b", label]


def test_a_suggested_number_is_not_the_name_of_another_column(read):
    with pytest.raises(InputError, match="--label 01 or --label 4"):
        read("0,0,1,2\n1,.5,.6,.7\n0,.3,.4,.5\n", header=True)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", "1 2 3 4 5 6"),
        ("n", "12 10 13 11 15 14"),
        ("User ID", "7 9 9 4 1 80"),
        ("passengerId", "7 9 9 4 1 80"),
    ],
)
def test_a_column_that_may_identify_the_rows_needs_an_option(read, name, cells):
    text = f"{name},a,label\n" + "".join(
        f"{x},{k}.5,{k % 2}\n" for k, x in enumerate(cells.split())
    )
    with pytest.raises(InputError, match="Pass --ignore 1 or --keep 1"):
        read(text)
    assert read(text, ignore=["1"]).feature_names == ("a",)
    kept = read(text, keep=["1"])
    assert read(text, layout=kept.layout).feature_names == kept.feature_names == (name, "a")


@pytest.mark.parametrize(
    ("contents", "options"),
    [
        ("c,a,label\n" + "".join(f"{k - 2},{k}.5,{k % 2}\n" for k in range(6)), {}),
        ("index,a,label\n1.52,3,1\n1.51,4,0\n", {}),
        ("valid,acid,label\n1,3,1\n0,4,0\n", {}),
        ("x1,x2,good\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", {}),
        ("".join(f"{k % 3 + 1},{k}.5,{k % 2}\n" for k in range(12)), {"has_two_classes": True}),
        ("".join(f"{k % 2},{k}.5,{k % 3 + 5}\n" for k in range(12)), {"classes": [5, 6, 7]}),
    ],
)
def test_a_table_that_only_one_reading_fits_needs_no_option(read, contents, options):
    data = read(contents, **options)
    assert (data.X.shape[1], data.label_column) == (2, 3)


def test_without_labels_a_column_of_classes_needs_an_option(read):
    text = "".join(f"{k}.5,{k % 4}.25,{k % 3}\n" for k in range(12))
    with pytest.raises(InputError, match="Pass --label 3 or --keep 3"):
        read(text, needs_labels=False)
    assert read(text, needs_labels=False, label="3").X.shape == (12, 2)
    assert read(text, needs_labels=False, keep=["3"]).X.shape == (12, 3)
