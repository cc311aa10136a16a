from gittrail.cli.declare import LazyGroup

command = LazyGroup(__name__, name="agents", help="Record agents' turns through their hosts' hooks.")
