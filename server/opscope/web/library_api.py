"""Projects, versions, the trash, saved views and comments."""

from fastapi import APIRouter

router = APIRouter()
