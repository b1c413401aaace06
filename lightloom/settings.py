"""Settings, read from environment variables that start with LIGHTLOOM_."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """docs/deployment.md describes each one. URLs are secrets, because they can hold passwords."""

    model_config = SettingsConfigDict(env_prefix="LIGHTLOOM_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("lightloom"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    files_url: SecretStr | None = None
    api_key: SecretStr | None = None
    root_path: str = ""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    lease_seconds: float = Field(60, ge=1, le=86_400)

    @field_validator("database_url", "broker_url")
    @classmethod
    def _check_password(cls, url: SecretStr | None) -> SecretStr | None:
        """A driver would misread such a URL, and then log a part of the password as its host."""
        # An option may hold an @, and PostgreSQL takes several hosts with a port each.
        text = re.sub(r"[?&]\w+=[^&]*", "", url.get_secret_value() if url else "")
        with suppress(ValueError):
            authority = urlsplit(text).netloc
            for host in authority.rpartition("@")[2].split(","):
                _ = urlsplit(f"//{host}").port
            if not authority or text.count("@") == authority.count("@") <= 1:
                return url
        raise ValueError("Percent-encode any @, /, ? or # in the password, and check the port.")

    @field_validator("root_path")
    @classmethod
    def _check_root_path(cls, path: str) -> str:
        if not re.fullmatch(r"(/[\w.~-]+)*/?", path, re.ASCII):
            raise ValueError("Give the path under which the proxy serves it, such as /lightloom.")
        return path.rstrip("/")

    @property
    def database(self) -> Path | str:
        """The path of a SQLite file, or else a URL."""
        if not self.database_url:
            return self.local_path("lightloom.sqlite")
        url = self.database_url.get_secret_value()
        local = re.match(r"sqlite(\+\w+)?:///([^?]+)", url)
        return Path(unquote(local[2])).resolve() if local else url

    @property
    def files(self) -> Path | str:
        """A local folder, or else a URL."""
        if not self.files_url:
            return self.local_path("files")
        url = self.files_url.get_secret_value().removeprefix("file://")
        return url if "://" in url else Path(url).expanduser().resolve()

    def local_path(self, name: str) -> Path:
        """Return a path in the data folder, which is made when first needed."""
        folder = self.data_dir.expanduser().resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder / name
