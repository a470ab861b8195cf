"""Ava's diary: its entries, their reviews, and the jobs that write them."""
