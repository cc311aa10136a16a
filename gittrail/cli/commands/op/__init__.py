from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="op", help="Open, close and read Ops.")
