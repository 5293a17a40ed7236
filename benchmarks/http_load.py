"""Loads `newsclf serve` over loopback, and prints latency, throughput and memory as a Markdown table.

The clients run on the same machine, in one process. They write HTTP by hand on kept-alive connections,
because a full client library takes more time a request than the server does. Every answer is checked.
The page is measured in Chromium, which must be installed.
"""

import asyncio
import csv
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from shutil import which
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import click
import psutil
from harness import heading, row, write_lines
from playwright.sync_api import sync_playwright

CORPORA = Path(__file__).parent.parent / "corpora"
CLIENTS = 16
BATCH_BYTES = 20_000_000
ANSWERS = 500
PRESSES = 25
NEWSCLF = [sys.executable, "-m", "newsclf"]
STOPWATCH = """() => {
    let pressed;
    const since = () => performance.now() - pressed;
    const watch = (id, then) =>
        new MutationObserver(then).observe(document.getElementById(id), {childList: true});
    window.times = [];
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    watch("document", () => requestAnimationFrame(() => setTimeout(() => times.push(since()))));
    watch("outcome", () => (window.saved = since()));
}"""

Ask = Callable[[bytes, int], Awaitable[float]]


def request_for(texts: list[str]) -> bytes:
    body = json.dumps({"texts": texts}, ensure_ascii=False).encode()
    return b"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


class Load:
    def __init__(self, port: int, server: psutil.Process) -> None:
        self.port, self.server, self.errors = port, server, 0
        self.articles = [path.read_text("utf-8") for path in sorted(CORPORA.glob("samples/articles/*"))]
        self.starts = cycle(article[:100] for article in self.articles)
        self.numbers = count()

    def short(self) -> bytes:
        """Each has a word never seen before, so that any table that grows with the input would show."""
        return request_for([f"{next(self.starts)} n{next(self.numbers)}"])

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Ask]:
        """Give a function that sends a request for so many results, and gives the seconds that it took."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)

        async def ask(request: bytes, results: int) -> float:
            start = perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            seconds = perf_counter() - start
            self.errors += not head.startswith(b"HTTP/1.1 200") or body.count(b'"label":"') != results
            return seconds

        with closing(writer):
            yield ask

    async def one_client(self, requests: int) -> list[float]:
        async with self.client() as ask:
            return [await ask(self.short(), 1) for _ in range(requests)]

    async def many_clients(self, requests: int) -> list[float]:
        each = await asyncio.gather(*(self.one_client(requests // CLIENTS) for _ in range(CLIENTS)))
        return [seconds for times in each for seconds in times]

    def megabytes(self) -> float:
        return float(self.server.memory_info().rss) / 1e6

    def processor_seconds(self) -> float:
        return float(sum(self.server.cpu_times()[:2]))


def latency(times: list[float]) -> str:
    return (
        f"median {median(times) * 1000:.2f} ms, 99th percentile {quantiles(times, n=100)[-1] * 1000:.2f} ms"
    )


async def measure(load: Load, requests: int) -> dict[str, str]:
    await load.many_clients(2000)  # to warm up
    rows = {"One short text, one client": latency(await load.one_client(2000))}

    memory, used, start = load.megabytes(), load.processor_seconds(), perf_counter()
    times = await load.many_clients(requests)
    seconds, used = perf_counter() - start, load.processor_seconds() - used
    rows[f"{len(times):,} requests from {CLIENTS} clients"] = f"{len(times) / seconds:,.0f} a second"
    rows["Their latency"] = latency(times)
    rows["The server's CPU time for each"] = f"{used / len(times) * 1000:.2f} ms"
    rows["The server's memory before and after them"] = f"{memory:.1f} MB, {load.megabytes():.1f} MB"

    articles = len(load.articles) * BATCH_BYTES // len("".join(load.articles).encode())
    batch = request_for(list(islice(cycle(load.articles), articles)))
    async with load.client() as ask_large, load.client() as ask_small:
        seconds = median([await ask_large(batch, articles) for _ in range(3)])
        size = len(batch) / 1e6
        rows[f"One batch of {articles:,} articles, {size:.0f} MB"] = f"{size / seconds:.1f} MB/s"
        large, times = asyncio.ensure_future(ask_large(batch, articles)), []
        while not large.done():
            times.append(await ask_small(load.short(), 1))
        await large
    rows["One short text during that batch"] = (
        f"median {median(times) * 1000:.2f} ms, slowest {max(times) * 1000:.0f} ms"
    )
    return rows | {"Errors": f"{load.errors:,}"}


@contextmanager
def server(*arguments: str | Path, pattern: str) -> Iterator[tuple[str, psutil.Process]]:
    """Give the part of its first lines that the pattern finds."""
    command = [*NEWSCLF, "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = next(filter(None, (re.search(pattern, line) for line in process.stderr or ())), None)
            if not found:
                raise click.ClickException("The server didn't start.")
            yield found[1], psutil.Process(process.pid)
        finally:
            process.terminate()


def write_articles(folder: Path, articles: int) -> None:
    """Each is twenty of the project's own news sentences. The first ones are written again, as answers."""
    sentences: dict[str, list[str]] = defaultdict(list)
    with (CORPORA / "sports/en-news.tsv").open(encoding="utf-8") as table:
        for record in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            sentences[record["label"]].append(record["text"])
    random = Random(0)
    labels = random.choices(sorted(sentences), k=articles)
    lines = [
        json.dumps({"text": " ".join(random.sample(sentences[label], 20)), "label": label})
        for label in labels
    ]
    write_lines(str(folder / "articles.jsonl"), lines)
    write_lines(str(folder / "answers.jsonl"), lines[:ANSWERS])


def key_presses(model: str, articles: int) -> dict[str, str]:
    """Answer in Chromium at a quick reader's pace, without waiting for each answer to be saved."""
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        write_articles(folder := Path(name), articles)
        learn = ["learn", "-m", model, folder / "answers.jsonl", "-o", folder / "my.model"]
        subprocess.run([*NEWSCLF, *learn], capture_output=True, check=True)
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        arguments, start = ("-m", folder / "my.model", folder / "articles.jsonl"), perf_counter()
        with server(*arguments, "--allow-learning", pattern=r"page: (\S+)") as (link, process):
            started = perf_counter() - start
            page.goto(link)
            page.wait_for_selector("#document .text")
            page.evaluate(STOPWATCH)
            for _ in range(PRESSES):
                page.wait_for_timeout(600)
                page.keyboard.press("Enter")
                page.wait_for_selector("body[aria-busy=false]")
            page.wait_for_selector("#outcome:has-text('Saved')")
            times, saved = page.evaluate("[window.times, window.saved]")
            memory = process.memory_info().rss / 1e6
    return {
        f"Starting the page on {articles:,} articles and {ANSWERS} answers": f"{started:.1f} s",
        f"From a key to the next document on screen, {len(times)} times": (
            f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"
        ),
        "From the last key to Saved": f"{saved / 1000:.1f} s",
        "The server's memory then": f"{memory:.0f} MB",
    }


@click.command(help=__doc__)
@click.option("-m", "--model", default="sports", show_default=True)
@click.option("--requests", default=50_000, show_default=True, help="For the API. 0 leaves it out.")
@click.option("--articles", default=10_000, show_default=True, help="For the page. 0 leaves it out.")
def main(model: str, requests: int, articles: int) -> None:
    rows = {}
    if requests:
        with server("-m", model, pattern=r":(\d+)$") as (port, process):
            rows |= asyncio.run(measure(Load(int(port), process), requests))
    if articles:
        rows |= key_presses(model, articles)
    heading("measure", "result")
    for name, result in rows.items():
        row(name, result)


if __name__ == "__main__":
    main()
