"""`miadi-console setup`: each part plans changes, which a log can take back."""
