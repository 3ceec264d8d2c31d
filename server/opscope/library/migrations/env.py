"""Alembic runs this with the connection, already in a transaction, that `database.py` gives it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
