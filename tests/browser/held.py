"""Requests that are kept from the server, so that a test can see the page while it waits for them."""

from tests.support.server import wait_until


class Held:
    """Holds every request of `page` that matches, until `release` or `drop`. Later ones pass."""

    def __init__(self, page, pattern, method=None, *, other_tabs=False):
        self._page, self._method = page, method
        self._routes, self._holding = [], True
        (page.context if other_tabs else page).route(pattern, self._take)

    def _take(self, route):
        if self._holding and self._method in (None, route.request.method):
            self._routes.append(route)
        else:
            route.fallback()

    def _any(self):
        self._page.wait_for_timeout(1)  # Playwright calls handlers only during one of its own calls
        return self._routes

    def wait(self):
        """A page says that it is waiting before its request has left, so its words prove nothing."""
        wait_until(self._any)

    def _end(self):
        self.wait()
        self._holding = False
        return self._routes

    def release(self):
        for route in self._end():
            route.continue_()

    def drop(self):
        """As a network that fails once."""
        for route in self._end():
            route.abort()
