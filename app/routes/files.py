"""Users' own files."""

from fastapi import APIRouter

router = APIRouter(prefix="/v1", tags=["Files"])
