"""`python -m skipbo_cli` is `skipbo`, for systems where scripts are not on the path."""

from skipbo_cli.main import main

if __name__ == "__main__":
    main()
