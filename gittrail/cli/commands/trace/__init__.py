from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="trace", help="Read, label and add to decision traces.")
