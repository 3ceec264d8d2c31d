"""A package, so that Playwright's event loop ends with these tests: `asyncio.run` fails while it runs."""
