"""The mark that ties a property to equation numbers, topics and the ids of claims."""


def covers(*keys):
    """`tools.book.index` reads this mark from the source, so it must be the first decorator."""
    return lambda test: test
