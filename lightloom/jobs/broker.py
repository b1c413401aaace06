"""The Celery application. A message carries only a job's id, so losing one loses nothing."""

import logging
import os
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, quote, urlencode

from celery import Celery
from filelock import FileLock
from kombu.transport import sqlalchemy as sql_transport

from lightloom.settings import Settings

TASK, QUEUE = "lightloom.run_job", "lightloom"
POLL_SECONDS = 0.1
# Without these, a dead Redis hangs the request that publishes.
_REDIS_OPTIONS = {
    "socket_timeout": 2,
    "socket_connect_timeout": 1,
    "max_retries": 0,
    "ack_emulation": False,
}
_TLS_OPTIONS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}

log = logging.getLogger(__name__)


class Broker:
    """Redis, or a SQLite file in the data folder when no broker is set."""

    def __init__(self, settings: Settings) -> None:
        # They are meant for another program, and Celery would put them before our settings.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self.celery = Celery("lightloom", set_as_current=False)
        self.celery.conf.update(
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            accept_content=["json"],
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
        )
        self._embedded_path = None
        if settings.broker_url:
            self.celery.conf.broker_url = _verifying(settings.broker_url.get_secret_value())
            self.celery.conf.broker_transport_options = _REDIS_OPTIONS
            return

        self._embedded_path = settings.local_path("broker.sqlite")
        self.celery.conf.broker_url = f"sqla+sqlite:///{quote(str(self._embedded_path))}"
        # This transport passes its options on to SQLAlchemy, so the interval cannot be one.
        sql_transport.Transport.polling_interval = POLL_SECONDS
        # Processes that create the tables together race.
        with FileLock(settings.local_path("start.lock")):
            self._execute("PRAGMA journal_mode = WAL")
            with self.celery.connection_for_write() as connection:
                connection.default_channel.queue_declare(QUEUE)

    def publish(self, job_id: str) -> None:
        """Tell the workers of a job. After a failure, an idle worker publishes it again."""
        try:
            self.celery.send_task(TASK, [job_id])
        except Exception as error:  # Each transport has errors of its own.
            log.warning(
                "%s waits for the broker, which failed with %s", job_id, type(error).__name__
            )

    def prune(self) -> None:
        """Drop delivered messages, which the embedded broker would keep for ever."""
        if self._embedded_path:
            self._execute("DELETE FROM kombu_message WHERE NOT visible")

    def _execute(self, statement: str) -> None:
        with closing(sqlite3.connect(str(self._embedded_path), isolation_level=None)) as connection:
            connection.execute(statement)


def _verifying(url: str) -> str:
    """Kombu trusts any certificate unless the URL says otherwise. Make that the other way round."""
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    return f"{address}?{urlencode(_TLS_OPTIONS | dict(parse_qsl(query)))}"
