import gc

# Before a command's imports, or the collector walks them, and then each take and binding line, many times.
gc.set_threshold(100_000)
