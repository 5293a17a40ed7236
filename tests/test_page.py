import shutil

import pytest
from browsing import HOSTILE, chromium, overflows
from conftest import run, run_jsonl
from playwright.sync_api import expect
from serving import serving

import newsclf

INBOX = [
    "The striker scored a late goal to win the cup final",
    "The council will borrow money for a new stadium",
    "The central bank held interest rates as inflation slowed",
]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
    yield page
    page.close()
    assert not errors


@pytest.fixture(scope="module")
def address(sports_model):
    with serving("-m", sports_model) as address:
        yield address


@pytest.fixture
def own_model(sports_model, tmp_path):
    return tmp_path / shutil.copy(sports_model, tmp_path / "my.model")


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox.txt").write_text("\n".join(INBOX))
    return tmp_path / "inbox.txt"


def press(page, key, outcome):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.keyboard.press(key)
    expect(page.locator("#outcome")).to_contain_text(outcome)


def test_the_label_and_highlights_follow_the_typing_with_nothing_from_outside(page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    expect(page.get_by_label("Try a text")).to_be_focused()
    page.keyboard.type(INBOX[0])
    expect(page.locator("#answer .text")).to_have_text(INBOX[0])
    expect(page.locator(".verdict strong")).to_have_text("sports")
    assert "striker" in page.locator("mark.for").all_inner_texts()

    page.fill("#text", "🏀🏀 央行宣布维持利率不变")
    expect(page.locator(".verdict strong")).to_have_text("other")
    assert "率" in page.locator("mark.against").all_inner_texts()
    expect(page.get_by_role("button")).to_have_count(0)

    page.fill("#text", "")
    expect(page.locator("#answer")).to_be_empty()
    assert all(url.startswith(address) for url in asked)


def test_pasted_text_stays_text_and_fits_a_narrow_screen(page, address):
    page.goto(address)
    text = f"{HOSTILE} goal {'w' * 300}"
    page.fill("#text", text)
    expect(page.locator("#answer .text")).to_have_text(text)
    assert page.locator("main img, main script").count() == 0
    assert not overflows(page)

    page.evaluate(r"text.value = 'goal \ud83c'; text.dispatchEvent(new Event('input'))")
    expect(page.locator("#answer .text")).to_have_text("goal \ufffd")


def test_it_follows_light_and_dark(page, address):
    page.goto(address)
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 250, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 26)")


def test_one_key_labels_the_least_certain_and_one_undoes_exactly(page, own_model, inbox):
    original = own_model.read_bytes()
    closest = min(run_jsonl("classify", "-m", own_model, inbox, "--lines"), key=lambda r: r["probability"])
    assert closest["source"] == f"{inbox}:2"
    with serving("-m", own_model, inbox, "--lines", "--allow-learning") as address:
        page.goto(address)
        expect(page.locator(".source")).to_have_text(closest["source"])
        press(page, "2", "as sports")
        assert [(one.text, one.label) for one in newsclf.load(own_model).corrections] == [
            (INBOX[1], "sports")
        ]
        expect(page.locator(".count")).to_have_text("1 of 3 done")
        assert not overflows(page)
        press(page, "s", "Skipped")
        press(page, "1", "as other")
        expect(page.locator("#review")).to_contain_text("the last document")

        for outcome in ("Forgot", "Went back", "Forgot"):
            press(page, "u", outcome)
        expect(page.locator(".source")).to_have_text(closest["source"])
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()

        page.get_by_label("Try a text").press_sequentially("1 2 us")
        expect(page.locator("#answer .text")).to_have_text("1 2 us")
    assert own_model.read_bytes() == original


@pytest.mark.parametrize("key", ["1", "2"])
def test_undo_brings_back_an_earlier_correction(page, own_model, tmp_path, key):
    (tmp_path / "new.txt").write_text(INBOX[1])
    run("learn", "-m", own_model, "other=-", input=INBOX[1].upper())
    corrected = own_model.read_bytes()
    with serving("-m", own_model, tmp_path / "new.txt", "--allow-learning") as address:
        page.goto(address)
        expect(page.locator("#review")).to_contain_text("Already learnt as other")
        press(page, key, "Learnt")
        assert (own_model.read_bytes() == corrected) == (key == "1")
        press(page, "u", "other again")
    assert own_model.read_bytes() == corrected


def test_pasted_text_can_be_taught(page, own_model):
    with serving("-m", own_model, "--allow-learning") as address:
        page.goto(address)
        page.fill("#text", INBOX[0])
        page.get_by_role("button", name="other").click()
        expect(page.locator(".verdict strong")).to_have_text("other")
        press(page, "u", "Forgot")
        expect(page.locator(".verdict strong")).to_have_text("sports")


@pytest.mark.filterwarnings("ignore:There are too few")
def test_any_of_many_labels_can_be_chosen_whatever_its_name(page, tmp_path):
    labels = [*"abcdefghijk", HOSTILE]
    words = [letter * 5 for letter in "abcdefghijkl"]
    newsclf.train(
        [f"{word} {n}" for word in words for n in "xyz"], sorted(labels * 3, key=labels.index)
    ).save(tmp_path / "many.model")
    (tmp_path / "<b>.txt").write_text("aaaaa bbbbb")
    with serving("-m", tmp_path / "many.model", tmp_path / "<b>.txt", "--allow-learning") as address:
        page.goto(address)
        expect(page.locator(".source")).to_contain_text("<b>.txt")
        assert not overflows(page)
        page.get_by_label("Another label").select_option(HOSTILE)
        page.get_by_role("button", name="Learn that").press("Enter")
        expect(page.locator("#outcome")).to_contain_text(f"as {HOSTILE}")
    assert newsclf.load(tmp_path / "many.model").corrections[0].label == HOSTILE


def test_it_asks_for_the_token_and_says_when_the_server_is_gone(page, sports_model, inbox):
    with serving("-m", sports_model, inbox, token="correct-horse-battery") as address:
        page.goto(address)
        for token, problem in (("wrong", "That is not the token."), ("correct-horse-battery", "")):
            page.get_by_label("This server needs its token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("#problem")).to_have_text(problem)
        expect(page.locator("#review")).to_contain_text("serve with --allow-learning")
    page.fill("#text", "goal")
    expect(page.locator("#problem")).to_contain_text("doesn't answer")
