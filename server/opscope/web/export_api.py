"""Files made from a model."""

from fastapi import APIRouter

router = APIRouter()
