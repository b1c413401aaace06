import asyncio
import json
import threading
from functools import partial

import httpx
import pytest

from lightloom.app import capacity, inference
from lightloom.app.examples import BANDS, DESIGN, ERRORS, SPECTRUM
from lightloom.app.main import create_app
from lightloom.app.routes import designs
from lightloom.compute.cancellation import cancellable
from lightloom.compute.cores import map_on_cores
from lightloom.compute.plans import carry_out, plan_alone
from lightloom.design.contract.designs import DesignRequest
from lightloom.settings import Settings

QUICK, SLOW = {"design": DESIGN}, {"spectrum": SPECTRUM}


@pytest.fixture
def app(tmp_path):
    return create_app(Settings(data_dir=tmp_path))


@pytest.fixture
def slow_work(monkeypatch):
    """Each design is long work that goes on until it is stopped, or `may_end` is set."""
    plan_design = designs.plan_design

    def work(catalog, request, progress):
        work.starts += 1
        work.has_begun.set()
        try:
            while not work.may_end.wait(0.01):
                map_on_cores(abs, range(4))
        finally:
            work.has_ended.set()
        plan = plan_design(catalog, request.model_copy(update={"refine": "none"}))
        return plan.compute([plan.item], progress)[0]

    work.has_begun, work.may_end, work.seconds = threading.Event(), threading.Event(), 100
    work.has_ended, work.starts = threading.Event(), 0
    monkeypatch.setattr(
        designs, "plan_design", lambda *given: plan_alone(lambda p: work(*given, p), work.seconds)
    )
    yield work
    work.may_end.set()


def run(app, scenario):
    async def main():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            await asyncio.wait_for(scenario(client), 60)

    asyncio.run(main())


def test_long_requests_past_capacity_are_refused_while_quick_ones_go_on(app, slow_work):
    async def scenario(client):
        slow = [asyncio.create_task(client.post("/v1/designs", json=SLOW)) for _ in range(11)]
        (refused,), waiting = await asyncio.wait(slow, return_when="FIRST_COMPLETED")
        assert (refused.result().status_code, refused.result().headers["retry-after"]) == (429, "5")
        assert (await client.post("/v1/spectra", json=QUICK)).status_code == 200
        assert not any(each.done() for each in waiting)
        slow_work.may_end.set()
        assert [each.status_code for each in await asyncio.gather(*waiting)] == [200] * 10
        assert (await client.post("/v1/designs", json=SLOW)).status_code == 200

    run(app, scenario)


def test_large_bodies_leave_room_for_small_ones_and_health_needs_none(app, slow_work, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_BODY_BYTES", 100_000)
    large = {"content": httpx.Request("POST", "/", json=SLOW).content.ljust(100_000)}
    large["headers"] = {"content-type": "application/json"}

    async def scenario(client):
        three = [asyncio.create_task(client.post("/v1/designs", **large)) for _ in range(3)]
        (refused,), waiting = await asyncio.wait(three, return_when="FIRST_COMPLETED")
        assert refused.result().status_code == 429
        assert (await client.post("/v1/spectra", json=QUICK)).status_code == 200
        monkeypatch.setattr(capacity, "PLACES", 0)
        assert "retry-after" in (await client.get("/v1/jobs")).headers
        assert (await client.get("/health")).status_code == 200
        slow_work.may_end.set()
        assert [each.status_code for each in await asyncio.gather(*waiting)] == [200, 200]

    run(app, scenario)


async def post_and_hang_up(app, wait):
    request, sent = httpx.Request("POST", "http://localhost/v1/designs", json=SLOW), []
    messages = [{"type": "http.request", "body": request.content}]
    headers = [(name.lower(), value) for name, value in request.headers.raw]
    scope = {"type": "http", "method": "POST", "path": "/v1/designs", "headers": headers}

    async def receive():
        if messages:
            return messages.pop()
        await asyncio.to_thread(wait)
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    await app(scope | {"query_string": b"", "http_version": "1.1"}, receive, send)
    return sent[0]["status"]


def test_work_stops_when_its_client_hangs_up(app, slow_work):
    assert asyncio.run(post_and_hang_up(app, partial(slow_work.has_begun.wait, 60))) == 499
    assert slow_work.has_ended.wait(60)


def test_work_stops_at_the_time_limit_though_it_reports_nothing(app, slow_work, monkeypatch):
    monkeypatch.setattr(inference, "MAX_SECONDS", 0.5)
    slow_work.seconds = 0.1

    async def scenario(client):
        refused = await client.post("/v1/designs", json=SLOW)
        assert (refused.status_code, refused.json()["code"]) == (422, "needs_job")

    run(app, scenario)


def test_work_that_is_known_to_be_too_long_never_starts(app, slow_work):
    slow_work.seconds = 1000

    async def scenario(client):
        assert (await client.post("/v1/designs", json=SLOW)).json()["code"] == "needs_job"
        assert not slow_work.starts

    run(app, scenario)


def test_work_stops_when_the_server_cancels_its_request(app, slow_work):
    async def scenario(client):
        request = asyncio.create_task(client.post("/v1/designs", json=SLOW))
        await asyncio.to_thread(slow_work.has_begun.wait, 60)
        request.cancel()
        assert (await request).status_code == 503
        assert await asyncio.to_thread(slow_work.has_ended.wait, 60)

    run(app, scenario)


def test_helper_threads_share_the_cancellation_of_their_caller(monkeypatch):
    monkeypatch.setattr("lightloom.compute.cores.core_count", lambda: 2)
    both_busy, checked = threading.Barrier(2), set()
    with cancellable(lambda: checked.add(threading.get_ident())):
        map_on_cores(lambda _: both_busy.wait(60), range(2))
    assert len(checked) == 2


@pytest.mark.parametrize("fields", [{}, {"measurement": {}}, {"bands": BANDS, "errors": ERRORS}])
def test_a_design_search_can_be_stopped_between_its_solves(app, fields):
    plan = designs.plan_design(app.state.services.catalog(), DesignRequest(**SLOW, **fields))
    allowed = iter(range(2))
    with pytest.raises(StopIteration):
        carry_out([plan], lambda _: next(allowed))


def test_a_client_that_hangs_up_in_the_queue_frees_its_place(app, slow_work):
    async def scenario(client):
        slow = [asyncio.create_task(client.post("/v1/designs", json=SLOW)) for _ in range(2)]
        await asyncio.to_thread(slow_work.has_begun.wait, 60)
        assert [await post_and_hang_up(app, lambda: None) for _ in range(12)] == [499] * 12
        slow_work.may_end.set()
        await asyncio.gather(*slow)

    run(app, scenario)


def test_work_that_was_thought_quick_gives_up_its_place_and_goes_on(app, slow_work):
    slow_work.seconds = 0.001

    async def scenario(client):
        slow = [asyncio.create_task(client.post("/v1/designs", json=SLOW)) for _ in range(3)]
        await asyncio.to_thread(slow_work.has_begun.wait, 60)
        assert (await client.post("/v1/spectra", json=QUICK)).status_code == 200
        slow_work.may_end.set()
        assert [each.status_code for each in await asyncio.gather(*slow)] == [200] * 3
        assert slow_work.starts == 3

    run(app, scenario)


def test_small_bodies_of_unstated_length_take_little_room(app, slow_work):
    async def chunks():
        yield json.dumps(SLOW).encode()

    async def scenario(client):
        post = partial(client.post, "/v1/designs", headers={"content-type": "application/json"})
        answers = asyncio.gather(*(post(content=chunks()) for _ in range(8)))
        await asyncio.to_thread(slow_work.has_begun.wait, 60)
        slow_work.may_end.set()
        assert [each.status_code for each in await answers] == [200] * 8

    run(app, scenario)


def test_a_caller_never_waits_behind_the_solver_tasks_of_another(monkeypatch):
    monkeypatch.setattr("lightloom.compute.cores.core_count", lambda: 2)
    all_busy, may_end = threading.Barrier(3), threading.Event()
    other = threading.Thread(
        target=map_on_cores, args=(lambda _: (all_busy.wait(60), may_end.wait(60)), range(2))
    )
    other.start()
    all_busy.wait(60)
    assert map_on_cores(lambda x: x * x, range(5)) == [0, 1, 4, 9, 16]
    assert other.is_alive()
    may_end.set()
    other.join()
    with pytest.raises(ZeroDivisionError):
        map_on_cores(lambda x: 1 / x, range(-50, 50))
