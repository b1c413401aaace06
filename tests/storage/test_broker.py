import pytest
from kombu.exceptions import OperationalError

from lightloom.jobs.broker import QUEUE, Broker
from lightloom.settings import Settings
from tests.harness.servers import redis_server


def connect(tmp_path, url):
    with Broker(Settings(data_dir=tmp_path, broker_url=url)).celery.connection() as connection:
        return connection.ensure_connection(max_retries=0).connected


def test_a_tls_broker_must_prove_its_name(tmp_path):
    with redis_server(tls=True) as redis:
        named = redis.url.replace("redis:", "rediss:").replace("127.0.0.1", "localhost")
        trusted = f"{named}?ssl_ca_certs={redis.certificate}"
        assert connect(tmp_path, trusted)
        assert connect(tmp_path, f"{named}?ssl_cert_reqs=none")
        with pytest.raises(OperationalError, match=r"self.signed"):
            connect(tmp_path, named)
        with pytest.raises(OperationalError, match="mismatch"):
            connect(tmp_path, trusted.replace("localhost", "127.0.0.1"))


def test_another_programs_celery_settings_are_ignored(tmp_path, monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"):
        monkeypatch.setenv(name, "memory://")
    broker = Broker(Settings(data_dir=tmp_path))
    broker.publish("job-1")
    with broker.celery.connection_for_read() as connection:
        assert connection.transport_cls == "sqla"
        assert connection.SimpleQueue(QUEUE).get_nowait().payload[0] == ["job-1"]
