"""`python -m cotrack_cli`, for programs that start cotrack without its folder on their path."""

from cotrack_cli.main import main

main()
