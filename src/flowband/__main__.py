"""`python -m flowband` is the `flowband` command."""

from flowband.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
