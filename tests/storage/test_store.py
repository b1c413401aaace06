from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, Table

from lightloom.problems.errors import ConflictError, InvalidInputError, NotFoundError
from lightloom.settings import Settings
from lightloom.storage.artifacts import Artifact, new_id
from lightloom.storage.database import VERSION_TABLE
from lightloom.storage.leases import MAX_CRASHES, LeaseLostError
from lightloom.storage.store import Store
from lightloom.storage.tables import metadata

REQUEST = {"kind": "generate"}


@pytest.fixture(scope="module")
def postgres_url(postgres):
    return postgres.new_database("store")


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    """The tests share one PostgreSQL database, which is far quicker to empty than to make."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def store(settings):
    store = Store(settings)
    yield store
    with store.database.transaction() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE lightloom_version")
    store.database.close()


def add_job(store, parts=(), needed=(), key=None):
    return store.jobs.add(REQUEST, [parts] if parts else [], needed, key)


def at_once(function, count=6):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


def written(store, job_id, needs=(), kind="dataset"):
    return Artifact(new_id(kind), kind, {}, [store.files.write(job_id, "", b"rows")], needs)


def test_the_migrations_build_the_schema(store):
    with store.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_a_database_from_a_later_release_is_refused(store, settings):
    with store.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE lightloom_version SET version_num = '9999'")
    with pytest.raises(InvalidInputError, match="Upgrade lightloom"):
        Store(settings)


@pytest.mark.parametrize("url", ["mysql://u:hush@localhost/x", "hush"])
def test_a_bad_url_is_refused_without_repeating_it(tmp_path, url):
    with pytest.raises(InvalidInputError, match="postgresql://") as raised:
        Store(Settings(data_dir=tmp_path, database_url=url))
    assert "hush" not in str(raised.value)


def test_one_key_makes_one_job_even_in_a_race(store):
    assert len(set(at_once(lambda _: add_job(store, key="k")))) == 1
    with pytest.raises(ConflictError, match="another request"):
        store.jobs.add({"kind": "train"}, [], [], "k")


def test_simultaneous_requests_store_one_problem(store):
    for _ in range(5):
        problem = Artifact(new_id("problem"), "problem", {}, [])
        at_once(lambda _, own=problem: store.artifacts.add([own]))
    assert store.artifacts.cards("problem", 0, 10)[1] == 5


def test_an_uploads_key_fixes_its_id_even_in_a_race(store):
    def reserve(_, digest="same"):
        with store.uploads.reserved_id("dataset", "k", digest) as dataset_id:
            return dataset_id

    assert len(set(at_once(reserve))) == 1
    with pytest.raises(ConflictError, match="new key"):
        reserve(0, "other")


def test_the_results_of_release_0_1_0_move_to_their_own_table(store):
    with store.database.transaction() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "lightloom.storage:migrations")
        command.upgrade(config, "0002")
        row = {"id": "job-1", "kind": "train", "state": "succeeded", "result": {"mae": 0.5}}
        row |= {"request": {}, "shown_request": {"dataset": "dataset-1"}}
        old = Table("jobs", MetaData(), autoload_with=connection)
        connection.execute(old.insert().values(**row, created_at=1, published_at=1))
    store.database.migrate()
    job = store.jobs.get("job-1")
    assert (job.result, job.inputs) == ({"mae": 0.5}, {"dataset": "dataset-1"})


def test_only_one_worker_gets_a_task(store):
    job_id = add_job(store)
    assert (
        sum(lease is not None for lease in at_once(lambda n: store.leases.claim(job_id, str(n))))
        == 1
    )


def test_the_last_task_waits_for_all_parts_and_gets_their_results_in_order(store):
    job_id = add_job(store, [{"n": n} for n in range(6)])
    leases = at_once(lambda n: store.leases.claim(job_id, str(n)))
    assert store.leases.claim(job_id, "early") is None
    at_once(lambda n: store.leases.succeed(leases[n], leases[n].part, []))
    assert store.leases.claim(job_id, "last").part_results == [{"n": n} for n in range(6)]


def test_finished_parts_survive_a_crash(store):
    job_id = add_job(store, [{"n": 0}, {"n": 1}])
    store.leases.succeed(store.leases.claim(job_id, "a"), {}, [], seconds=3)
    store.leases.claim(job_id, "a")
    assert store.jobs.get(job_id).seconds_left == 3
    store.leases.recover("a")
    job = store.jobs.get(job_id)
    assert (job.state, job.progress) == ("queued", 0.5)
    assert store.leases.claim(job_id, "b").part == {"n": 1}


def test_a_renewed_lease_outlasts_its_length(store):
    store.leases.seconds = -1
    lease = store.leases.claim(job_id := add_job(store), "a")
    store.leases.seconds = 600
    store.leases.renew(lease)
    store.leases.recover()
    assert store.leases.claim(job_id, "b") is None


def test_a_paused_worker_cannot_overwrite_its_successor(store, settings):
    store.leases.seconds = -1
    paused = store.leases.claim(job_id := add_job(store), "a")
    store.leases.recover()
    successor = store.leases.claim(job_id, "b")
    stale, good = written(store, job_id), written(store, job_id)
    with pytest.raises(LeaseLostError):
        store.leases.succeed(paused, {"by": "a"}, [stale])
    store.leases.succeed(successor, {"by": "b"}, [good])
    with pytest.raises(LeaseLostError):
        store.leases.fail(successor, "twice")
    assert store.jobs.get(job_id).result == {"by": "b"}
    with pytest.raises(NotFoundError):
        store.artifacts.get("dataset", stale.id)
    store.artifacts.sweep_due()
    assert [file.name for file in settings.data_dir.glob("files/*/*")] == [
        good.files[0].partition("#")[0].split("/")[1]
    ]


def test_a_job_that_keeps_killing_its_worker_fails_with_a_reason(store):
    job_id = add_job(store)
    for _ in range(2 * MAX_CRASHES):  # Clean stops and saved progress do not count.
        store.leases.release(store.leases.claim(job_id, "a"))
        store.leases.record_checkpoints(store.leases.claim(job_id, "a"), {})
        store.leases.recover("a")
    for _ in range(MAX_CRASHES - 1):
        assert store.leases.claim(job_id, "a")
        store.leases.recover("a")
    job = store.jobs.get(job_id)
    assert job.state == "failed"
    assert "memory" in job.error


def test_a_cancelled_job_never_starts_and_never_finishes(store):
    waiting, running = add_job(store), add_job(store)
    lease = store.leases.claim(running, "a")
    for job_id in (waiting, running):
        store.jobs.cancel(job_id)
        assert store.jobs.get(job_id).state == "cancelled"
    assert store.leases.claim(waiting, "a") is None
    with pytest.raises(LeaseLostError):
        store.leases.succeed(lease, {}, [])


def test_a_starting_worker_spares_a_job_its_warning_but_is_not_yet_counted(store):
    job_id = add_job(store)
    assert "No worker is alive" in store.jobs.get(job_id).warnings[0]
    store.workers.announce("a", 60, 2**34)
    assert (store.jobs.get(job_id).warnings, store.workers.count()) == ([], (0, 1))
    for name, seconds, memory_bytes in (("a", 60, 2**34), ("b", 60, 2**33), ("gone", -1, 2**30)):
        store.workers.announce(name, seconds, memory_bytes, is_ready=True)
    assert (store.workers.count(), store.workers.least_memory_bytes()) == ((2, 0), 2**33)


def test_a_lost_message_is_published_again_once(store):
    job_id = add_job(store)
    assert store.leases.take_unannounced(60) is None
    store.leases.release(store.leases.claim(job_id, "a"))
    assert [store.leases.take_unannounced(60) for _ in range(2)] == [job_id, None]


def test_a_deletion_and_a_new_need_never_cross(store):
    def race(artifact_id, role):
        try:
            if role:
                return bool(add_job(store, needed=[artifact_id]))
            store.artifacts.delete("dataset", artifact_id, force=True)
        except (ConflictError, NotFoundError):
            return False
        return True

    for _ in range(10):
        with store.artifacts.upload_folder() as folder:
            store.artifacts.add([dataset := written(store, folder)], folder)
        assert sum(at_once(lambda role, name=dataset.id: race(name, role), 2)) == 1


def test_each_wave_waits_for_the_one_before(store):
    job_id = store.jobs.add(REQUEST, [[{"n": 0}], [{"n": 1}, {"n": 2}]], [], None)
    first = store.leases.claim(job_id, "a")
    assert store.leases.claim(job_id, "b") is None
    store.leases.succeed(first, {"rows": 5}, [])
    assert [store.leases.claim(job_id, name).part_results for name in "ab"] == [[{"rows": 5}]] * 2


def test_a_job_is_not_left_running_between_its_parts(store):
    job_id = add_job(store, [{"n": 0}, {"n": 1}])
    store.leases.succeed(store.leases.claim(job_id, "a"), {}, [])
    store.leases.recover()
    assert store.jobs.get(job_id).state == "queued"


@pytest.mark.parametrize("password", ["ab@cd", "ab/cd", "12/cd", "ab#cd"])
def test_a_password_that_would_be_misread_is_refused(password):
    with pytest.raises(ValueError, match="Percent-encode"):
        Settings(broker_url=f"redis://:{password}@localhost:6379/0")
