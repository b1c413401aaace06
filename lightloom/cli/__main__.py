"""`python -m lightloom.cli`, as the supervisor starts its workers."""

from lightloom.cli.main import main

main()
