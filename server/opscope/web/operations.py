"""Readiness and metrics."""

from fastapi import APIRouter

router = APIRouter()
