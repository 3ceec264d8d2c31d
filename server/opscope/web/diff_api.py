"""Comparing two models."""

from fastapi import APIRouter

router = APIRouter()
