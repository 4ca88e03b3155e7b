"""The service's settings. Each is also a TERMSIFT_* environment variable."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from services.numerics.threads import core_count

MEGABYTE = 1 << 20


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TERMSIFT_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("termsift"))
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=lambda: min(core_count(), 8))
    job_slots: PositiveInt = 2
    warm_up: bool = True
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    cache_mb: PositiveInt = 8192
    cache_models: PositiveInt = 256
    index_mb: PositiveInt = 2048
    queue_requests: PositiveInt = 512
    queue_mb: PositiveInt = 256
    queue_jobs: PositiveInt = 1000

    max_text_characters: PositiveInt = 10_000_000
    max_batch: PositiveInt = 50_000
    max_request_mb: PositiveInt = 64
    max_answer_mb: PositiveInt = 512
    max_upload_mb: PositiveInt = 2048
    max_nesting: int = Field(default=32, ge=1, le=100)
    max_topics: PositiveInt = 10_000
    max_tasks: PositiveInt = 100
    max_classes: PositiveInt = 10_000
    max_sources: PositiveInt = 2_000
