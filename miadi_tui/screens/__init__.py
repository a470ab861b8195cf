"""The Textual front end: the board that items fill, and the order of keys."""
