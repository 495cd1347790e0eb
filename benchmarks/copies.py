"""How well copies are found, how seldom strangers are joined, and how long it takes.

Run `python benchmarks/copies.py [found] [strangers] [time]`.
"""
