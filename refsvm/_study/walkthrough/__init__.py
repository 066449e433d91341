"""A user's own solution, told in the order of the lecture, for `refsvm solve --explain`."""

from refsvm._study.walkthrough.story import walk_through

__all__ = ["walk_through"]
