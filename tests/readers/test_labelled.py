"""Which records are examples, and with which labels."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from conftest import run, run_json, run_jsonl
from reading import json_lines, labelled, read, read_labelled, tarred

from newsclf.core.errors import NewsclfError
from newsclf.readers import ReadOptions

TOPICS = ["sport", "money", "food"] * 4
TEXTS = [f"Story number {number} is all about {topic}" for number, topic in enumerate(TOPICS)]
PAIRS = list(zip(TEXTS, TOPICS, strict=True))
ROWS = "".join(f"{text},{topic}\n" for text, topic in PAIRS)


def message(subject):
    return f"From: a@example.org\nSubject: {subject}\n\nHello\n"


def mbox(subject):
    return f"From a@example.org Mon Jan  1 10:00:00 2024\n{message(subject)}"


def subjects(documents):
    return {text.split("\n")[0]: label for text, label in zip(documents.texts, documents.labels, strict=True)}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_counts_once_under_its_most_specific_input(save, order):
    for name in ("a", "old/b", "offers/c", "offers/d"):
        save(f"all/{name}.txt", name)
    Path("picked").mkdir()
    Path("picked/b.txt").symlink_to("../all/old/b.txt")
    inputs = ["spam=./all/offers/", "ham=all", "ham=all/offers/d.txt", "spam=picked", "ham=all"]
    documents = labelled(*inputs[::order])
    assert len(documents) == 4
    assert subjects(documents) == {"a": "ham", "old/b": "spam", "offers/c": "spam", "offers/d": "ham"}


def test_copies_with_both_labels_are_reported(save):
    save("in/ham/a.txt", "the same"), save("in/spam/b.txt", "the same")
    assert read_labelled(["in"], ReadOptions()).notes == [
        "Found copies of 1 document with different labels, "
        "such as in/ham/a.txt (ham) and in/spam/b.txt (spam)."
    ]


def test_a_maildir_gives_its_good_mail_and_no_other(save):
    special = [".Trash", ".Trash.Old", ".INBOX.Sent", ".Entw&APw-rfe", ".Junk", "[Gmail]/Spam", ".&XfJT0ZAB-"]
    members = {}
    for folder in ["", ".Archive", ".Archive.2023", "Lists/Chess", *special]:
        members[str(Path("M", folder, "cur/1700000000.a:2,S"))] = message(folder or "inbox")
        Path("M", folder, "new").mkdir(parents=True)
    members["M/cur/1700000001.b:2,ST"] = message("deleted")
    for name, content in members.items():
        save(name, content)
    good = dict.fromkeys(["inbox", ".Archive", ".Archive.2023", "Lists/Chess"], "ham")
    found = read_labelled(["spam=M/.Junk", "ham=M"], ReadOptions())
    assert subjects(found.documents) == good | {".Junk": "spam"}
    assert "M: took the inbox (1), .Archive (1), .Archive.2023 (1) and Lists/Chess (1)" in found.notes
    assert "M: left out 1 deleted message" in found.notes
    assert "passed over .已发送, .Entwürfe, .INBOX.Sent, .Trash," in found.notes[-1]
    assert subjects(labelled("ham=" + save("backup.tgz", tarred(members)))) == good
    assert subjects(labelled("ham=M/.INBOX.Sent")) == {".INBOX.Sent": "ham"}

    notes = []
    assert read("M", tell=notes.append).sources == read("M/cur").sources == ["M/cur/1700000000.a:2,S"]
    assert "passed over its folders" in notes[0] and ".Archive" in notes[0]


def test_only_mail_is_passed_over_for_its_folders_name(save):
    for name in ("Inbox", "Trash", "Sent", "Junk", "Trash.sbd/Old", "Inbox.sbd/Work"):
        save(f"Mail/{name}", mbox(name))
    save("Mail/drafts/essay.txt", "essay"), save("Mail/sent.eml", message("single"))
    good = {"Inbox", "Inbox.sbd/Work", "essay", "single"}
    assert subjects(labelled("ham=Mail")).keys() == good
    assert subjects(labelled("spam=Mail")).keys() == good | {"Junk"}


def test_folders_that_link_to_each_other_give_each_file_once(save):
    for own in range(7):
        save(f"in/{own}/a.txt", "words"), save(f"out/{own}/b.txt", "words")
        for top in ("in", "out"):
            for other in range(7):
                Path(f"{top}/{own}/to{other}").symlink_to(f"../{other}")
    Path("in/0/also.txt").symlink_to("../6/a.txt")
    Path("in/1/early.txt").symlink_to("../../out/3/b.txt")
    Path("in/2/outside").symlink_to("../../out/0")
    Path("in/3/late.txt").symlink_to("../../out/4/b.txt")
    sources = read("in").sources
    assert len(sources) == len(set(map(os.path.realpath, sources))) == 14
    assert {f"in/{own}/a.txt" for own in range(7)} < set(sources)


@pytest.mark.parametrize("write", [json_lines, lambda records: json.dumps(records, indent=1)])
@pytest.mark.parametrize(
    "usual", [{}, {"body": None}, {"teaser": "and some more words on it"}, {"data": {"n": 1}}]
)
def test_text_under_a_late_key_is_read_as_if_it_came_first(save, write, usual):
    body = {"body": "The striker scored a late goal"}
    rare = {"title": "News of the day"} | usual | ({"data": body} if "data" in usual else body)
    others = [
        {"title": f"A headline of some length, with the number {number}"} | usual for number in range(24_000)
    ]
    early = read(save("a.json", write([rare, *others]))).texts
    late = read(save("b.json", write([*others, rare]))).texts
    assert early[0] == late[-1] and "striker" in late[-1] and early[1:] == late[:-1]


def test_a_column_that_is_empty_at_first_is_still_text(save):
    rows = "A headline of some few words,\n" * 90_000
    assert read(save("a.csv", f"title,body\n{rows}News,Late goal\n")).texts[-1] == "News\nLate goal"


@pytest.mark.parametrize("end", ["\r", "\n", ""])
def test_rows_may_end_in_cr_while_cells_hold_lf(save, end):
    content = f'id,text\r1,late goal\r2,"bank\nrates"\r3,striker scores{end}'
    assert read(save("a.csv", content)).texts == ["late goal", "bank\nrates", "striker scores"]


@pytest.mark.parametrize(
    ("row", "text", "label"),
    [
        ("Goal at last,sport,checked", "Goal at last", "sport"),
        ("Goal,at last,sport", "Goal,at last", "sport"),
        ("Goal, at last,sport", "Goal, at last", "sport"),
        ("Goal, at last,chess", "Goal, at last", "chess"),
        ("Goal, at last,", "Goal, at last", ""),
        ("Goal at last,sport,", "Goal at last", "sport"),
        ("Goal at last,sport,money", "", ""),
        ("Goal at last,chess,checked", "", ""),
    ],
)
def test_a_row_with_a_cell_too_many_has_its_own_label_or_a_problem(save, row, text, label):
    documents = labelled(save("a.csv", f"text,label\n{ROWS}{row}\n"))
    assert (documents.texts[-1], documents.labels[-1], documents.sources[-1]) == (text, label, "a.csv:14")
    assert documents.problems == ({} if text else {12: "has 3 cells for 2 columns"})
    assert not text or read("a.csv").texts[-1] == text


PEOPLE = [f"{first} {last}" for first in ("Ann", "Bo", "Cy", "Di", "Ed") for last in ("Lee", "Ray", "de Vos")]


def people(header, texts):
    return header + "".join(f"\n{text},{20 + n},{900 * n},{n % 2}" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("name,age,income,label", PEOPLE),
        ("email,age,income,label", [f"user{number}@example.org" for number in range(15)]),
        ("comment,age,income,label", [""] * 15),
        ("who,age,income,churn", PEOPLE),
        ("Name,age,fare,survived", [f'"{name}, Mr. John Henry"' for name in PEOPLE]),
        ("address,rooms,area,sold", [f"{number} Mill Lane" for number in range(15)]),
        (
            "姓名,年龄,收入,标签",
            [first + last for first in "张王李赵刘" for last in ("小明", "建国", "秀英")],
        ),
    ],
)
def test_names_and_the_like_are_no_free_text(save, header, texts):
    documents = labelled(save("a.csv", people(header, texts)))
    assert (documents.rows[1][1:], documents.labels[1]) == (["21", "900"], "1")


def test_a_few_words_among_numbers_are_asked_about(save):
    save("a.csv", people("remark,age,income,label", [f"rang {name.lower()}" for name in PEOPLE]))
    with pytest.raises(NewsclfError, match="from the words in remark or from age, income"):
        labelled("a.csv")
    assert labelled("a.csv", text_columns=("remark",)).texts[0] == "rang ann lee"
    assert labelled(save("b.csv", people("story,views,shares,label", TEXTS))).texts == TEXTS
    assert labelled(save("c.csv", "name,label\n" + "".join(f"{name},x\n" for name in PEOPLE))).texts == PEOPLE


def test_label_columns_that_agree_or_are_dates_need_no_question(save):
    rows = [
        f"{TOPICS.index(topic)},{topic},2月{1 + n // 6}日,2024-01-0{1 + n % 2},{text}"
        for n, (text, topic) in enumerate(PAIRS)
    ]
    assert labelled(save("a.csv", "\n".join(["v1,v2,v3,v4,v5", *rows]))).labels == TOPICS


@pytest.mark.parametrize(
    "top",
    [
        "text,label\nstring,discrete\nmeta,class\n",
        "text,label\nstring,sport money food\nmeta,class\n",
        "text,label\nvarchar(99),category\n",
        'Q1,Q2\nWhat happened?,Topic?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        "text,label\nThe words of the story,What it is about\n",
    ],
)
def test_rows_that_describe_the_columns_are_no_records(save, top):
    found = read_labelled([save("a.csv", top + ROWS)], ReadOptions())
    assert (found.documents.texts, found.documents.labels) == (TEXTS, TOPICS)
    assert "passed over line 2" in found.notes[1]


def test_arff_is_read(save):
    head = "% Ours\n@RELATION a\n@attribute 'the text' string\n@attribute class {a,b}\n\n@data\n"
    documents = labelled(
        save("a.arff", head + "'It\\'s a goal, at\\nlast', a\n% No\n\"Shares fall again\",?\n")
    )
    assert (documents.texts, documents.labels) == (["It's a goal, at\nlast", "Shares fall again"], ["a", ""])
    assert documents.sources == ["a.arff:7", "a.arff:9"]
    with pytest.raises(NewsclfError, match="sparse"):
        labelled(save("b.arff", head + "{0 x, 1 a}\n"))


TAGGED = [["sport"], ["sport", "money"], [], ["food"]] * 3
NAMES = TOPICS[:3]


def table(header, cells):
    csv.writer(out := io.StringIO()).writerows(
        [header, *([t, *cells(own)] for t, own in zip(TEXTS, TAGGED, strict=True))]
    )
    return out.getvalue()


def objects(fields):
    return [{"text": text} | fields(own) for text, own in zip(TEXTS, TAGGED, strict=True)]


def parquet(records, **details):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out := io.BytesIO(), **details)
    return out.getvalue()


def label_studio(number, *choices, **details):
    annotations = [
        {"result": [{"from_name": "topic", "value": {"choices": own}}]} | details for own in choices
    ]
    data = {"text": TEXTS[number], "label": "uploaded"}
    return {"id": number, "annotations": annotations, "file_upload": f"{number % 2}.csv", "data": data}


TAG_FORMS = {
    "list.jsonl": json_lines(objects(lambda own: {"tags": own, "source": "wire"})),
    "cats.jsonl": json_lines(objects(lambda own: {"cats": {name: float(name in own) for name in NAMES}})),
    "doccano.jsonl": json_lines(objects(lambda own: {"label": own, "Comments": []})),
    "old-doccano.jsonl": json_lines(objects(lambda own: {"annotations": [{"label": name} for name in own]})),
    "prodigy.jsonl": json_lines(objects(lambda own: {"accept": own, "answer": "accept"})),
    "studio.json": json.dumps([label_studio(number, own) for number, own in enumerate(TAGGED)]),
    "studio-min.json": json.dumps(
        objects(lambda own: {"topic": {"choices": own} if own[1:] else "".join(own)})
    ),
    "flags.csv": table(["text", *NAMES], lambda own: [int(name in own) for name in NAMES]),
    "pandas.csv": table(["text", "labels"], lambda own: [own]),
    "numpy.csv": table(["text", "labels"], lambda own: [str(own).replace(",", "")]),
    "words.txt": "".join(
        f"{''.join(f'__label__{n} ' for n in r['own'])}{r['text']}\n"
        for r in objects(lambda own: {"own": own})
    ),
    "bare.csv": "text,tags\n"
    + "".join(f'{text},"[{", ".join(own)}]"\n' for text, own in zip(TEXTS, TAGGED, strict=True)),
    "numbered.csv": "text,Tag 1,Tag 2\n"
    + "".join(f"{text},{','.join((own + [''] * 2)[:2])}\n" for text, own in zip(TEXTS, TAGGED, strict=True)),
    "list.parquet": parquet(objects(lambda own: {"labels": own})),
    "bytes.parquet": parquet(objects(lambda own: {"labels": [name.encode() for name in own]})),
}


@pytest.mark.parametrize("name", TAG_FORMS)
def test_tags_are_read_as_people_write_them(save, name):
    documents = labelled(save(name, TAG_FORMS[name]))
    assert (documents.texts, documents.problems) == (TEXTS, {})
    assert [sorted(labels.split()) for labels in documents.labels] == [*map(sorted, TAGGED)]


def test_two_peoples_labels_are_not_tags(save):
    rows = "".join(f"{text},{topic},{TOPICS[0]}\n" for text, topic in PAIRS)
    assert labelled(save("a.csv", f"text,label,label2\n{rows}")).labels == TOPICS


def test_sorted_folders_are_examples_of_tags(save):
    records = objects(lambda own: {"tags": own})
    run("train", save("a.jsonl", json_lines(records * 3)), "-o", "a.model")
    save("sorted/unsure/a.txt", "Not looked at yet")
    for number, (text, own) in enumerate(zip(TEXTS, TAGGED, strict=True)):
        for tag in own or ["untagged"]:
            save(f"sorted/{tag}/{number}.txt", text)
    table, folders = (run_json("evaluate", "-m", "a.model", given) for given in ("a.jsonl", "sorted"))
    assert folders["documents"] == 12 and folders["micro_f1"] == table["micro_f1"]
    packed = tarred({str(path): path.read_bytes() for path in sorted(Path("sorted").glob("*/*"))})
    assert labelled(save("sorted.tgz", packed)).labels == labelled("sorted").labels
    save("b.txt", "Pies at half time"), save("c.txt", "Nothing of note")
    run("learn", "-m", "a.model", "sport=b.txt", "food=b.txt", "=c.txt")
    results = run_jsonl("classify", "-m", "a.model", "b.txt", "c.txt")
    assert [sorted(result["labels"]) for result in results] == [["food", "sport"], []]


def test_a_fasttext_file_may_start_with_untagged_lines(save):
    lines = "Nothing here, really\n__label__sport __label__food Pies, at half time\n"
    assert labelled(save("a.txt", lines)).labels == ["", "sport\nfood"]
    table = "label,text\n__label__sport __label__food,Pies at half time\n"
    assert labelled(save("a.csv", table)).texts == ["Pies at half time"]


def test_a_long_number_in_brackets_is_a_label_like_any_other(save):
    label = f"[{'1' * 60}-a]"
    run("train", save("a.csv", "text,label\n" + ROWS.replace(",food", f",{label}")), "-o", "a.model")
    assert run_jsonl("classify", "-m", "a.model", "--text", TEXTS[2])[0]["label"] == label


def test_one_hot_rows_are_plain_labels_and_that_is_said(save):
    rows = "".join(f"{text},{','.join(str(int(name == topic)) for name in NAMES)}\n" for text, topic in PAIRS)
    found = read_labelled([save("a.csv", f"text,sport,spam,food\n{rows}")], ReadOptions())
    assert found.documents.labels == ["sport", "spam", "food"] * 4
    assert found.notes == ["a.csv: text from text; labels from the columns of 0 and 1: sport, spam, food"]
    assert labelled("a.csv", label_column="sport,food").labels[:3] == ["sport", "", "food"]
    lists = json_lines({"text": text, "label": [int(n == topic) for n in NAMES]} for text, topic in PAIRS)
    assert labelled(save("b.jsonl", lists)).labels == ["0", "1", "2"] * 4


def test_label_studio_gives_what_most_annotators_chose(save):
    tasks = [
        label_studio(0, ["a"], ["b"], ["b"]),
        label_studio(1, ["a"], ["b"]),
        label_studio(2),
        label_studio(3, ["a"], was_cancelled=True),
    ]
    found = read_labelled([save("a.json", json.dumps(tasks))], ReadOptions())
    assert (found.documents.texts, found.documents.labels) == (TEXTS[:1], ["b"])
    assert found.notes[1:] == ["Left out 1 disputed task.", "Left out 2 unannotated tasks."]
    assert read("a.json").texts == TEXTS[:4]
    tasks[0]["annotations"][0]["result"].append({"from_name": "mood", "value": {"choices": ["glad"]}})
    with pytest.raises(NewsclfError, match="could be topic and mood"):
        labelled(save("b.json", json.dumps(tasks)))
    assert labelled("b.json", label_column="mood").labels == ["glad"]


def answered(values):
    return [
        {"id": n, "data": {"text": text}, "annotations": [{"result": [{"from_name": "q", "value": value}]}]}
        for n, (text, value) in enumerate(zip(TEXTS, values, strict=True))
    ]


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
@pytest.mark.parametrize(
    ("answer", "label"),
    [
        (lambda topic: {"taxonomy": [[topic, "Misc"]]}, lambda topic: f"{topic}/Misc"),
        (lambda topic: {"rating": NAMES.index(topic)}, lambda topic: str(NAMES.index(topic))),
    ],
)
def test_label_studios_taxonomies_and_ratings_are_labels(save, form, answer, label):
    csv.writer(cells := io.StringIO()).writerows([text, json.dumps([answer(topic)])] for text, topic in PAIRS)
    content = {
        "json": json.dumps(answered(map(answer, TOPICS))),
        "min.json": json.dumps([{"text": text, "q": [answer(topic)]} for text, topic in PAIRS]),
        "csv": "text,q\n" + cells.getvalue(),
    }[form]
    assert labelled(save(f"a.{form}", content)).labels == [*map(label, TOPICS)]


def test_label_studios_spans_are_refused_by_name(save):
    save("a.json", json.dumps(answered({"start": 0, "end": 5, "labels": [topic]} for topic in TOPICS)))
    assert "the answers to q are not choices" in run("train", "a.json", "-o", "a.model", status=1).stderr


def test_a_machines_suggestions_are_labels_only_if_they_are_named_in_full(save):
    records = [
        {
            "fields": {"text": text},
            "suggestions": {"topic": {"value": "chess"}},
            "responses": {"topic": [{"value": topic}, {"value": "chess"}, {"value": topic}]},
        }
        for text, topic in PAIRS
    ]
    path = save("a.json", json.dumps(records))
    assert labelled(path).labels == labelled(path, label_column="responses.topic").labels == TOPICS
    assert labelled(path, label_column="Suggestions.Topic.Value").labels == ["chess"] * 12
    for name in ("value", "responses.value", "suggestions_topic_value"):
        with pytest.raises(NewsclfError, match=f"no column '{name}'"):
            labelled(path, label_column=name)
    records = [{"text": text, "predicted": {"label": "chess"}, "truth": topic} for text, topic in PAIRS]
    assert labelled(save("b.json", json.dumps(records))).labels == TOPICS


@pytest.mark.parametrize("name", ["suggestion", "is_suggestion", "prediction"])
def test_a_label_may_be_named_like_a_machines_guess(save, name):
    flags = [f"{text},{n % 3 == 0:d},{n % 3 == 1:d},{n % 3 == 2:d}\n" for n, text in enumerate(TEXTS)]
    group = save("a.csv", "".join([f"text,fault,thanks,{name}\n", *flags]))
    assert labelled(group).labels == ["fault", "thanks", name] * 4
    assert labelled(save("b.csv", f"text,{name}\n{ROWS}")).labels == TOPICS


@pytest.mark.parametrize("name", ["Predicted label", "truth.suggestion", "model_predictions.label"])
def test_a_machines_guess_gives_way_to_another_column(save, name):
    rows = [f"{text},{topic},{'ab'[n % 2]}\n" for n, (text, topic) in enumerate(PAIRS)]
    assert labelled(save("a.csv", "".join([f"text,truth,{name}\n", *rows]))).labels == TOPICS


@pytest.mark.parametrize(("name", "values"), [("predicted", "01"), ("suggestion", "ab")])
def test_a_column_that_may_be_a_label_or_a_guess_is_asked_about(save, name, values):
    rows = [f"{text},{n % 2},{values[n // 6]}\n" for n, text in enumerate(TEXTS)]
    with pytest.raises(NewsclfError, match=f"could be urgent, {name}"):
        labelled(save("a.csv", "".join([f"text,urgent,{name}\n", *rows])))


def test_a_remark_after_the_last_column_shifts_no_cell(save):
    rows = [f'{n},"{text}, they say",{topic}' for n, (text, topic) in enumerate(PAIRS)]
    rows[4] += ",seen by Ann"
    results = run_jsonl("classify", save("a.csv", "\n".join(["id,text,desk", *rows])), "--keep", "text,desk")
    assert [(one["text"], one["desk"]) for one in results] == [(f"{a}, they say", b) for a, b in PAIRS]


def test_a_cell_too_many_in_arff_is_never_joined_to_the_text(save):
    head = "@relation r\n@attribute text string\n@attribute desk string\n@data\n"
    rows = "".join(f"'{text}',{topic}\n" for text, topic in PAIRS)
    documents = read(save("a.arff", f"{head}{rows}'Goal at last',sport,seen\n'No desk'\n"))
    assert documents.problems == {12: "has 3 cells for 2 columns", 13: "has 1 of the table's 2 columns"}


def test_two_columns_of_one_name_are_asked_about(save):
    path = save("a.csv", "text,label,label\n" + ROWS.replace("\n", ",x\n"))
    with pytest.raises(NewsclfError, match="could be label, label"):
        labelled(path)
    with pytest.raises(NewsclfError, match="columns 2 and 3 are all 'label'"):
        labelled(path, label_column="label")
    assert labelled(path, label_column="2").labels == TOPICS


@pytest.mark.parametrize(("asked", "labels"), [("aaa", ["a", "other"]), ("aba", ["a"])])
def test_a_label_that_prodigys_annotator_rejected_is_not_learnt(save, asked, labels):
    answers = zip(TEXTS, asked, ["accept", "reject", "ignore"], strict=False)
    records = ({"text": text, "label": label, "answer": answer} for text, label, answer in answers)
    assert labelled(save("a.jsonl", json_lines(records))).labels == labels


@pytest.mark.parametrize("count", [12, 30_000])
def test_parquet_is_a_table(save, count):
    records = [
        {"id": n, "data": {"body": TEXTS[n % 12]}, "picture": b"\0\xff", "label": TOPICS[n % 12]}
        for n in range(count)
    ]
    documents = labelled(save("a.parquet", parquet(records, row_group_size=7000)), keep=("id",))
    assert (documents.texts, documents.labels) == (TEXTS * (count // 12), TOPICS * (count // 12))
    assert (documents.sources[-1], documents.fields["id"][-1]) == (f"a.parquet:{count}", str(count - 1))


@pytest.mark.parametrize(("zone", "first"), [(None, "1970-01-01 00:00:00"), ("Nowhere/Town", "")])
def test_an_impossible_time_in_parquet_costs_only_its_cell(zone, first, save):
    times = pyarrow.array([0] * 11 + [300_000_000_000_000], pyarrow.timestamp("ms", zone))
    inner = pyarrow.StructArray.from_arrays([times, pyarrow.array(TEXTS)], ["seen", "text"])
    pyarrow.parquet.write_table(pyarrow.table({"when": times, "data": inner, "label": TOPICS}), "a.parquet")
    documents = labelled("a.parquet", keep=("when",))
    assert (documents.texts, documents.labels, documents.fields["when"][::11]) == (TEXTS, TOPICS, [first, ""])


def test_parquet_without_its_extra_gives_the_command_to_install_it(save):
    save("blocked/arro3/__init__.py", "raise ImportError")
    paths = os.pathsep.join([str(Path("blocked").resolve()), str(Path(__file__).parents[2])])
    command = [sys.executable, "-m", "newsclf", "classify", save("a.parquet", TAG_FORMS["list.parquet"])]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)
    assert done.returncode == 3 and "pip install" in done.stdout and "[formats]" in done.stdout


@pytest.mark.parametrize(("value", "shown"), [(1700000000, "[h]:mm:ss"), (-1.7e12, "yyyy-mm-dd")])
def test_a_cell_that_is_no_possible_time_costs_only_its_row(save, value, shown):
    book = openpyxl.Workbook()
    for row in [[], ["text", "when"], *([text, value] for text in TEXTS)]:
        book.active.append(row)
    book.active["B5"].number_format = shown
    book.save("a.xlsx")
    documents = read("a.xlsx")
    assert (documents.texts, list(documents.problems)) == ([*TEXTS[:2], "", *TEXTS[3:]], [2])
    assert documents.sources == [f"a.xlsx:{row}" for row in range(3, 15)]


def test_reading_a_table_leaves_the_csv_module_as_it_was(save):
    before = csv.field_size_limit()
    assert (
        len(read(save("a.csv", f'text\n"{"word " * 99_000}"\n')).texts[0]) > before == csv.field_size_limit()
    )


def test_the_text_of_any_input_can_be_kept(save):
    (
        save("~a.txt", "Late goal"),
        save("b.eml", message("Hi")),
        save("c.csv", "title,body\nCup tie,A late goal\n"),
    )
    results = run_jsonl("classify", "~a.txt", "b.eml", "c.csv", "--keep", "text")
    assert [result["text"] for result in results] == ["Late goal", "Hi\nHello", "Cup tie\nA late goal"]


def test_no_reading_option_is_ignored_in_silence(save):
    save("in/a.txt", "Late goal"), save("b.csv", f"text,label\n{ROWS}"), save("c.eml", message("Hi"))
    assert "No input has 'titel'" in run("classify", "in", "--keep", "titel", status=1).stderr
    assert "No input has 'url'" in run("classify", "--text", "Goal", "--keep", "url", status=1).stderr
    for path, *option in [
        ("in", "--text-column", "body"),
        ("in", "--label-column", "kind"),
        ("in", "--keep", "date"),
        ("b.csv", "--lines"),
        ("c.eml", "--encoding", "gbk"),
    ]:
        assert option[0] in run("classify", path, *option).stderr
    assert "--lines" not in run("classify", "b.csv", "in", "--lines").stderr
    assert "--lines" in run("evaluate", "-m", "sports", "other=b.csv", "--lines").stderr
