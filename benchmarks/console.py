"""The console with 334 textures and with 100,000, in the browser and in the JSON API.

The vectors are real ones of `lbp-basic`, and all the textures share one small image. The two
data folders stay in TEXSIM_BENCH_CACHE.
"""

import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import httpx
import psutil
from playwright.sync_api import Browser

from benchmarks.search import crops
from tests.console.browser import chromium
from tests.console.sites import bearer
from tests.servers import local_server, pattern, png, server_process
from texsim_client import Client, Item, SuppliedFeature

SIZES = (334, 100_000)
API = "/api/collections/default"

# Gives the milliseconds from the start of the navigation until 12 thumbnails are on the page.
STOPWATCH = """window.shown = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelectorAll(".thumbnail img").length >= 12) resolve(performance.now());
}).observe(document, { childList: true, subtree: true }));"""


@dataclass(frozen=True)
class Site:
    http: httpx.Client
    process: psutil.Process

    def busy_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


Job = Callable[[Site, int], float]  # the site and the turn -> milliseconds


def built(count: int) -> Path:
    folder = crops.CACHE / f"console-{count}"
    if not (folder / "built").exists():
        image = png(pattern(0, 32))
        vectors = islice(chain.from_iterable(crops.blocks("lbp-basic", max(SIZES))), count)
        with local_server(folder) as server, Client(server.address) as client:
            client.create_collection(supplied=[SuppliedFeature("v", "chi-square", 1280)])
            client.ingest(Item(str(n), image, vectors={"v": v}) for n, v in enumerate(vectors))
            server.service.collections.get("default").feature().index.settle()
        (folder / "built").touch()
    return folder


@contextmanager
def serving(count: int) -> Iterator[Site]:
    with server_process(built(count), "--http", "127.0.0.1:0") as process:
        url = process.stdout.readline().split()[-1]
        with httpx.Client(base_url=url, trust_env=False, timeout=300) as http:
            yield Site(http, psutil.Process(process.pid))


def load(browser: Browser, link: str, site: Site, turn: int) -> float:
    """With an empty browser cache."""
    with browser.new_page() as page:
        page.add_init_script(STOPWATCH)
        page.goto(f"{site.http.base_url}/#/{link.format(turn)}")
        return float(page.evaluate("shown"))


def get(path: str, site: Site, turn: int) -> float:
    return 1000 * site.http.get(API + path.format(turn)).raise_for_status().elapsed.total_seconds()


def start_experiment(site: Site, turn: int) -> float:
    name, start = secrets.token_hex(4), time.perf_counter()
    site.http.post(f"{API}/experiments", json={"name": name, "kind": "pair-of-pairs"})
    invitation = site.http.post(f"{API}/experiments/{name}/invitation").json()["token"]
    joined = site.http.post("/api/participation/join?participant=a", headers=bearer(invitation))
    own = bearer(joined.json()["token"])
    site.http.get("/api/participation/sitting", headers=own).raise_for_status()
    elapsed = time.perf_counter() - start
    site.http.delete(f"{API}/experiments/{name}")
    return 1000 * elapsed


def compare(title: str, job: Job, turns: int, sites: list[Site]) -> None:
    """The sites take turns. A first pass, not counted, has the thumbnails made."""
    for _ in range(2):
        before = [site.busy_seconds() for site in sites]
        times = [[job(site, turn) for site in sites] for turn in range(turns)]
    small, large = map(statistics.median, zip(*times, strict=True))
    busy = [1000 * (s.busy_seconds() - b) / turns for s, b in zip(sites, before, strict=True)]
    cells = f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}", f"{busy[0]:.1f}, {busy[1]:.1f}"
    print("|", " | ".join([title, *cells]), "|", flush=True)


def main() -> None:
    with ExitStack() as parts:
        sites = [parts.enter_context(serving(count)) for count in SIZES]
        browser = parts.enter_context(chromium())
        print("| Median, ms | 334 | 100,000 | Ratio | Server's processor time, ms |")
        print("|---|--:|--:|--:|--:|")
        compare("API: search by id", partial(get, "/search?id={}&n=24"), 300, sites)
        compare("API: first page of textures", partial(get, "/textures?page_size=72"), 300, sites)
        compare("API: map", partial(get, "/map"), 5, sites)
        compare("API: new experiment and first sitting", start_experiment, 10, sites)
        compare("Browser: first page", partial(load, browser, ""), 5, sites)
        compare("Browser: search by id", partial(load, browser, "search?id={}"), 5, sites)


if __name__ == "__main__":
    main()
