"""Comparing what the port and the stages do on several examples."""

from tests.schemes.runs import trace


def count_traces(core, examples, opcode):
    """Each starts from a wipe, because what ran before can shift a command by a cycle."""
    traces = set()
    for example in examples:
        core.pulse("wipe")
        example.prepare(core, opcode)
        traces.add(trace(core, example.command(opcode)))
    return len(traces)
