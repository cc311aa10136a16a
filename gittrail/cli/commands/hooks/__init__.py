from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="hooks", help="Run the gate from git's hooks.")
