"""The conformance suite, which `refsvm conform` and `refsvm.testing` run.

`judging.attempt` sends a case of `suites` to a trainer (`child`, `trainers`), and judges the reply.
`runner` adds the outcomes up, and `findings` and `declaration` say what its failures show.
"""
