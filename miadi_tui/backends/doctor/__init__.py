"""`miadi-console doctor`: checks that change nothing."""
