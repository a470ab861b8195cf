"""Miadi references: finding them in text and under a click, and opening them."""
