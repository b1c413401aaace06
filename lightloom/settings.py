"""Settings, read from environment variables that start with LIGHTLOOM_."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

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
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    lease_seconds: float = Field(60, ge=1, le=86_400)

    @field_validator("database_url", "broker_url")
    @classmethod
    def _check_password(cls, url: SecretStr | None) -> SecretStr | None:
        """A driver would misread such a URL, and then log a part of the password as its host."""
        with suppress(ValueError):
            parts = urlsplit(text := url.get_secret_value() if url else "")
            _ = parts.port
            if not parts.netloc or text.count("@") == parts.netloc.count("@") <= 1:
                return url
        raise ValueError("Percent-encode any @, /, ? or # in the password, and check the port.")

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.local_path('lightloom.sqlite')}"

    @property
    def files(self) -> str:
        return (
            self.files_url.get_secret_value() if self.files_url else str(self.local_path("files"))
        )

    def local_path(self, name: str) -> Path:
        """Return a path in the data folder, which is made when first needed."""
        folder = self.data_dir.expanduser().resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder / name
