"""The verdict rules. docs/verdicts.md states what each guarantees."""
