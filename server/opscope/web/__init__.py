"""The HTTP server: routes, guards, and the shells of the pages."""

from importlib import import_module

from pydantic import BaseModel

# FastAPI's import builds the models of an OpenAPI document, which a start does not need. A model inherits
# this setting when it is defined, so it holds for those alone.
BaseModel.model_config["defer_build"] = True
try:
    import_module("fastapi")
finally:
    del BaseModel.model_config["defer_build"]
