"""Settings, read from environment variables that start with LIGHTLOOM_."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """docs/deployment.md describes each one."""

    model_config = SettingsConfigDict(env_prefix="LIGHTLOOM_", env_ignore_empty=True, frozen=True)

    api_key: SecretStr | None = None
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
